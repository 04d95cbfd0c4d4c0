import { readFileSync } from "node:fs";
import { Redaction } from "@kova-feed/codec";
import { describe, expect, test } from "vitest";
import { Pace } from "../src/report.ts";
import { changeBetween, readState } from "../src/stored-state.ts";
import { verdictIn } from "../src/verdicts.ts";
import { Copy, change, doing, FACTS, planOf, RIGHT } from "./harness.ts";

const ALL = ["a.x", "a.y", "ab.x"];
const NAMED = Object.fromEntries(ALL.map((ns) => [ns, { name: ns }]));
const following = (more) => Copy.following({ ...NAMED, ...more });
const DROP = { kind: "drop", ns: "a.x" };
const GAP = { kind: "gap", reason: "trimmed" };
const RECORD = change("insert", 1, { snapshot: true });

describe("what is loaded", () => {
  test.each([
    [{ kind: "gap", ns: "a.x" }, ALL],
    [{ kind: "gap", reason: "unpublished", ns: "a.x" }, ["a.x"]],
    [{ kind: "gap", reason: "unpublished", ns: "a.*" }, ["a.x", "a.y"]],
    [{ kind: "gap", reason: "unpublished" }, ALL],
    [{ kind: "drop", ns: "a" }, ["a.x", "a.y"]],
    [{ kind: "drop", ns: "a.z" }, []],
    [{ kind: "rename", ns: "a.z", to: "a.y" }, ["a.y"]],
    [{ kind: "images_off", ns: "a.x" }, []],
  ])("%j reloads %j", (notice, collections) => {
    const copy = following();
    copy.notice(notice);
    expect(copy.in("reloading")).toEqual(collections);
    expect(copy.state.loads.flatMap(({ pending }) => pending)).toEqual(collections);
  });

  const start =
    (suffix = "") =>
    (copy, id) =>
      copy.begin("a.x", id + suffix);
  const record = (copy) => copy.batch(RECORD);
  const end =
    (more, suffix = "") =>
    (copy, id) =>
      copy.end("a.x", { count: 2, load: { id: id + suffix, last: true }, ...more });
  const others = (copy) => copy.begin("a.x", "other");

  test.each([
    ["is whole", [start(), record, record, end()], "following"],
    ["is asked for again under a longer id", [start("x"), record, record, end({}, "x")], "following"],
    ["lacks a record", [start(), record, end()], "reloading"],
    ["lacks its start", [record, record, end()], "reloading"],
    ["has a record only from before its start", [others, record, start(), record, end()], "reloading"],
    ["is another's", [others, record, record, end({ load: { id: "other" } })], "reloading"],
    ["began before a drop", [start(), record, (copy) => copy.notice(DROP), record, end()], "reloading"],
    ["began after a second drop", [(copy) => copy.notice(DROP), start(), record, record, end()], "following"],
    ["failed", [start(), record, record, end({ reason: "failed" })], "reloading"],
  ])("a backfill that %s leaves its table %s", (_, events, phase) => {
    const copy = following();
    copy.notice(DROP);
    const { id } = copy.loadOf("a.x");
    for (const event of events) event(copy, id);
    expect(copy.phaseOf("a.x")).toBe(phase);
  });

  test("a load that ends short is asked for anew, and says why", () => {
    const copy = following();
    copy.notice(DROP);
    const { id } = copy.loadOf("a.x");
    copy.end("a.x", { reason: "failed", message: "No.", load: { id, last: true } });
    expect(copy.loadOf("a.x").id).not.toBe(id);
    expect(copy.report().problem.reason).toBe("A load did not finish. No.");
  });

  test("a change without its image leaves the row, and has its document loaded", () => {
    const copy = following();
    expect(copy.batch(change("update", 1, { after: null }))).toEqual([]);
    expect(copy.orderFor("a.x").form).toEqual({ of: "ids", ids: [1] });
    expect(copy.report().problem.code).toBe("IMAGES_OFF");
    expect(doing(copy.load("a.x"))).toEqual(["forget", "merge"]);
  });

  test("too many such changes load the whole table, but not again at once", () => {
    const copy = following();
    const many = Array.from({ length: 1_001 }, (_, id) => change("update", id, { after: null }));
    copy.batch(...many);
    expect(copy.orderFor("a.x")).toMatchObject({ form: undefined, pauseMs: 0 });
    copy.begin("a.x");
    copy.batch(...many);
    copy.end("a.x");
    expect(copy.orderFor("a.x").pauseMs).toBe(300_000);
  });

  test("a load ends when its last table leaves the config, which reloads when it comes back", () => {
    const copy = following();
    copy.notice(DROP);
    copy.plan = planOf({ "a.y": NAMED["a.y"] });
    copy.start();
    copy.list(["a.y"]);
    expect(copy.state.loads).toEqual([]);
    copy.plan = planOf(NAMED);
    copy.start();
    expect(copy.in("reloading")).toEqual(["a.x", "ab.x"]);
  });

  test("after a jump of the checkpoint all reloads, and until then a history skips what it has", () => {
    const copy = Copy.following({ "a.x": { history: true } });
    copy.start(true);
    expect(copy.report().problem.code).toBe("LOADING");
    expect(copy.batch(change("insert", 1))).toMatchObject([{ do: "add to history", skipsKnown: true }]);
    expect(doing(copy.load("a.x"))).toEqual(["forget", "seal", "merge", "reconcile history"]);
    expect(copy.batch(change("insert", 1))[1]).toMatchObject({ skipsKnown: false });
  });

  test("2,000 tables are made and loaded a few at a time", () => {
    const collections = Array.from({ length: 2_000 }, (_, n) => `a.c${n}`);
    const copy = new Copy({ "a.*": {} });
    copy.start();
    copy.list(collections);
    for (let pauses = 0; pauses < 40; pauses++) expect(copy.pause()[0].collections).toHaveLength(50);
    expect(copy.in("filling")).toHaveLength(2_000);
    expect(copy.state.loads).toHaveLength(3);
  });

  test("a small table's reload does not wait for a first load", () => {
    const copy = new Copy(NAMED);
    copy.start();
    copy.list(ALL);
    copy.load("a.x");
    copy.begin("a.y");
    copy.notice(DROP);
    copy.load("a.x");
    expect(copy.in("following")).toEqual(["a.x"]);
    expect(copy.loadOf("a.y").reading.ns).toBe("a.y");
  });
});

describe("a wildcard", () => {
  const wildcard = () => Copy.following({ "a.*": { isAuto: true, except: ["a.secret"] } }, ["a.x"]);

  test("takes a new collection from its first write, with no load", () => {
    const copy = wildcard();
    expect(doing(copy.batch(change("insert", 1, { ns: "a.new" })))).toEqual(["make", "shape", "write"]);
    expect(copy.state.loads).toEqual([]);
  });

  test.each(["a.secret", "a.tmp.agg_out.1", "a.system.views", "a.kova_feed_context", "b.x"])("leaves %s out", (ns) => {
    expect(wildcard().batch(change("insert", 1, { ns }))).toEqual([]);
  });

  test("lists anew after a gap, and loads a collection that it meets meanwhile", () => {
    const copy = wildcard();
    copy.notice(GAP);
    copy.batch(change("update", 1, { ns: "a.met" }));
    copy.list(["a.listed", "a.x"]);
    copy.pause();
    expect(copy.in("filling")).toEqual(["a.met", "a.listed"]);
  });
});

describe("where a change goes", () => {
  const newColumn = (copy) => {
    copy.plan = planOf({ ...NAMED, "a.x": { name: "a.x", columns: [{ name: "n", path: "n", type: "text" }] } });
    copy.start();
    copy.list(ALL);
  };
  const begin = (copy) => copy.begin("a.x");
  const drop = (copy) => copy.notice(DROP);
  const unfinishedMerge = (copy) => {
    copy.answers.merge = () => [];
    copy.load("a.x");
  };

  test.each([
    ["following", [], ["write"]],
    ["filling a new column", [newColumn, begin], ["write", "keep", "compare"]],
    ["waiting for a reload", [drop], []],
    ["reloading", [drop, begin], ["stage", "compare"]],
    ["reloading another table", [(copy) => copy.notice({ kind: "drop", ns: "a.y" })], ["write"]],
    ["waiting for the others after a gap", [(copy) => copy.notice(GAP), (copy) => copy.load("a.x")], ["stage"]],
    ["verifying", [(copy) => copy.pause({ id: "r", repair: false }), begin], ["write", "keep"]],
    ["merging", [drop, unfinishedMerge], ["write", "keep"]],
  ])("while %s", (_, events, steps) => {
    const copy = following();
    for (const event of events) event(copy);
    expect(doing(copy.batch(RECORD, change("update", 2)))).toEqual(steps);
  });

  test("while filling a new table", () => {
    const copy = new Copy(NAMED);
    copy.start();
    copy.list(ALL);
    copy.begin("a.x");
    expect(doing(copy.batch(RECORD, change("update", 2)))).toEqual(["write", "fill"]);
  });

  test("a document's last change in a batch is its row", () => {
    const steps = following().batch(change("insert", 1), change("delete", 1), change("delete", 2), change("insert", 2));
    expect(steps).toMatchObject([{ rows: [{ change: { id: 2 } }], deleted: [expect.any(String)] }]);
  });

  test("ids that differ only in the order of their fields are two rows", () => {
    const insertOf = (id) => change("insert", JSON.parse(id), { json: `{"op":"insert","id":${id},"before":{}}` });
    expect(following().batch(insertOf('{"b":1,"1":2}'), insertOf('{"1":2,"b":1}'))[0].rows).toHaveLength(2);
  });

  test("a new rule refreshes its table, and hides its field in changes that were published before it", () => {
    const copy = Copy.following({ "a.x": { history: true } });
    copy.facts = { ...FACTS, redaction: new Redaction({ "a.*": ["pin"] }) };
    copy.pause();
    expect(copy.phaseOf("a.x")).toBe("refreshing");
    const image = { _id: 1, pin: 1234 };
    const [write, history] = copy.batch(change("update", 1, { before: image, after: image }));
    expect(write.rows[0].change.after).toEqual({ _id: 1 });
    expect(history.changes[0].before).toEqual({ _id: 1 });
  });
});

describe("a merge", () => {
  test("after a gap waits for every table, and goes on until the destination is through", () => {
    const copy = following();
    copy.notice(GAP);
    copy.answers.merge = () => [];
    expect(doing([...copy.load("a.x"), ...copy.load("a.y")])).not.toContain("merge");
    expect(copy.load("ab.x").at(-1)).toEqual({ do: "merge", collections: ALL });
    copy.answers = {};
    expect(copy.pause()).toEqual([{ do: "merge", collections: ALL }]);
    expect(copy.in("following")).toEqual(ALL);
  });

  test("after a gap does not wait for a table that is dropped again", () => {
    const copy = following();
    copy.notice(GAP);
    copy.load("a.y");
    copy.load("ab.x");
    expect(copy.notice(DROP)).toEqual([{ do: "merge", collections: ["a.y", "ab.x"] }]);
  });

  test("that is cut short by a gap is followed by a reload, with the lag of the first freeze", () => {
    const copy = following();
    copy.notice(DROP, 1_000);
    copy.answers.merge = () => [];
    copy.load("a.x");
    copy.notice(GAP, 50_000);
    expect(copy.phaseOf("a.x")).toBe("reloading");
    expect(copy.report(61_000)).toMatchObject({ lagSeconds: 60, problem: undefined });
  });
});

describe("verify", () => {
  const CHECK = { id: "r", repair: false };
  const verdictOf = (copy) => verdictIn(copy.state, copy.plan);
  const WRONG = { ...RIGHT, extra: { count: 1, ids: ["1"] } };

  test("gets its verdict from digests, with nothing merged, and the verdict goes with its request", () => {
    const copy = following();
    copy.pause(CHECK);
    expect(copy.orderFor("a.x").form.of).toBe("digests");
    expect(doing(ALL.flatMap((ns) => copy.load(ns)))).not.toContain("merge");
    expect(verdictOf(copy)).toBeUndefined();
    copy.list(ALL);
    expect(verdictOf(copy)).toMatchObject({ id: "r", tables: ALL.map((ns) => ({ ns, misfits: 0 })) });
    const { state } = copy;
    copy.pause(CHECK);
    expect(copy.state).toBe(state);
    copy.pause();
    expect(verdictOf(copy)).toBeUndefined();
  });

  test("asks for whole documents only of a table that disagrees", () => {
    const copy = following();
    copy.pause(CHECK);
    copy.begin("a.x");
    copy.apply({ kind: "outcomes", outcomes: [{ kind: "disagrees", ns: "a.x" }] });
    expect(copy.orderFor("a.x")).toMatchObject({ patterns: ["a.x"], form: undefined });
    expect(copy.orderFor("a.y").form.of).toBe("digests");
  });

  test("hears of a repair only once that is complete", () => {
    const copy = following();
    copy.answers = { merge: () => [], "count differences": ({ ns }) => [{ kind: "counted", ns, differences: WRONG }] };
    const request = { id: "r", repair: true, collections: ["a.x"] };
    copy.pause(request);
    copy.list(ALL);
    copy.load("a.x");
    expect(verdictOf(copy)).toBeUndefined();
    copy.answers = {};
    copy.pause(request);
    expect(verdictOf(copy).tables).toMatchObject([{ extra: { count: 1 } }]);
  });

  test("waits for a table that reloads, and keeps its verdict on the others", () => {
    const copy = following();
    copy.pause(CHECK);
    copy.list(ALL);
    copy.load("a.y");
    copy.begin("ab.x");
    copy.notice(DROP);
    copy.end("ab.x");
    copy.load("a.x");
    expect(copy.in("checking")).toEqual(["a.x"]);
    copy.load("a.x");
    expect(verdictOf(copy).tables.map(({ unverified }) => unverified)).toEqual([undefined, undefined, undefined]);
  });

  test("ends its load when it is withdrawn", () => {
    const copy = following();
    copy.pause(CHECK);
    copy.list(ALL);
    copy.pause();
    expect(copy.in("following")).toEqual(ALL);
    expect(copy.state.loads).toEqual([]);
  });
});

describe("a stored state", () => {
  const released = JSON.parse(
    readFileSync(new URL("../../../../apps/e2e/test/fixtures/v2/copy-state.json", import.meta.url)),
  );
  const phaseWith = (load, losses = {}) => {
    const head = { ...released, losses, load: load && { ...released.load, ...load } };
    return readState({ head, tables: [] }).tables.get("shop.orders").work.phase;
  };

  test.each([
    [{}, "reloading"],
    [{ frozen: false }, "refreshing"],
    [{ frozen: false, compared: [], filling: ["shop.orders"] }, "filling"],
    [{ frozen: false, verifying: true }, "following"],
    [undefined, "following"],
  ])("of the first format with the load %j goes on %s", (load, phase) => {
    expect(phaseWith(load)).toBe(phase);
  });

  test("of the first format with misfits is refreshed, since columns now take more", () => {
    expect(phaseWith(undefined, released.losses)).toBe("refreshing");
  });

  test("of a later format is refused", () => {
    expect(() => readState({ head: { v: 4 }, tables: [] })).toThrow("state of the copy has format version 4");
  });

  test("is written only where it has changed", () => {
    const copy = following();
    const saved = copy.state;
    copy.batch(change("insert", 1));
    expect(changeBetween(saved, copy.state)).toMatchObject({ head: undefined, tables: [{ ns: "a.x" }] });
  });
});

test("the time left follows from the latest pace", () => {
  const pace = new Pace();
  pace.add(1, 0);
  pace.add(10, 60_000);
  pace.add(1_010, 61_000);
  expect(pace.secondsFor(5_000)).toBe(5);
});
