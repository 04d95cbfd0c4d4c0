import { memoryLogger } from "@kova-feed/testkit";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Loader } from "../src/load/loader.ts";
import { loadsIn } from "../src/load/stored.ts";
import { formatMeta, MAX_MARKS, parseMeta } from "../src/meta.ts";
import { MemoryLog } from "./memory-log.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance", "Date"] }));
afterEach(() => void vi.useRealTimers());

/** A publisher in memory. A collection is a text with a letter for each document, and a chunk is one document. */
function publisher(collections, requests) {
  const world = { queue: { v: 1, requests }, records: [], notices: [], saved: [] };
  const scan = (ns, { after = "" }) => ({
    observe: async () => {},
    next: async () => {
      const [id, next] = [...(collections[ns] ?? "")].filter((each) => each > after);
      after = id;
      return { count: id ? 1 : 0, lastId: next && id, publish: () => id && world.records.push(`${ns} ${id}`) };
    },
  });
  const isWanted = (patterns, ns) => patterns.includes(ns) || patterns.includes("db.*");
  const log = new MemoryLog().send("r1");
  world.loader = new Loader({
    name: "relay",
    origin: "ra",
    source: {
      scan,
      publishes: () => true,
      check() {},
      list: async () => ({ nearest: {} }),
      isSolePublisher: async () => true,
      barrier: async () => () => true,
      survey: async (patterns) =>
        new Map(Object.keys(collections).flatMap((ns) => (isWanted(patterns, ns) ? [[ns, 1]] : []))),
      beyond: async (writes, lastId) => new Set(writes.filter(({ id }) => id > lastId)),
    },
    requests: { read: async () => ({ value: world.queue }), write: async (_, value) => (world.queue = value) },
    records: { info: async () => ({ partitions: [0] }), log: () => log },
    queue: {
      push: ({ payload }) => world.notices.push(JSON.parse(payload)),
      flushed: async () => {},
      broken: new AbortController().signal,
    },
    logger: memoryLogger(),
    askIggy: (call) => call(),
    save: async (loads) => (world.saved = loads),
  });
  world.steps = async (count) => {
    for (let step = 0; step < count; step++) {
      vi.advanceTimersByTime(2_000);
      world.loader.asked(world.queue.requests);
      await world.loader.step(0);
    }
  };
  world.request = (id) => world.queue.requests.find((each) => each.id === id);
  world.told = (id) =>
    world.notices.filter(({ load }) => load?.id === id).map(({ kind, ns, reason }) => `${reason ?? kind} ${ns}`);
  return world;
}

const first = (id, ...patterns) => ({ id, patterns });
const followed = (id, ...patterns) => ({ id, patterns, kind: "followed" });

test("requests of every kind that wait for one collection share a pass, and each has its own notices", async () => {
  const backfill = { id: "b", kind: "backfill", relay: "relay", patterns: ["db.a"] };
  const requests = [first("f", "db.a"), first("g", "db.a"), followed("l", "db.*"), backfill];
  const world = publisher({ "db.a": "xy", "db.b": "z" }, requests);
  await world.steps(5);
  expect(world.records).toEqual(["db.a x", "db.a y", "db.b z"]);
  for (const id of ["f", "g", undefined]) expect(world.told(id)).toEqual(["backfill_start db.a", "backfill_end db.a"]);
  expect(world.told("l")).toHaveLength(4);
  expect(world.queue.requests.filter(({ done, problem }) => done && !problem)).toHaveLength(4);
});

test("loads of different collections take turns", async () => {
  const world = publisher({ "db.a": "uvwxyz", "db.b": "xy" }, [first("long", "db.a"), first("short", "db.b")]);
  await world.steps(5);
  expect(world.request("short").done).toBe(true);
  expect(world.request("long").done).toBeUndefined();
});

test("requests that come during a pass of their collection share the next one", async () => {
  const world = publisher({ "db.a": "wxyz" }, [first("early", "db.a")]);
  for (const id of ["late", "later"]) {
    await world.steps(1);
    world.queue.requests.push(followed(id, "db.a"));
  }
  await world.steps(10);
  expect(world.records.map((record) => record.at(-1)).join("")).toBe("wxyzwxyz");
  expect(world.notices.map(({ kind, load }) => `${kind.slice(9)} ${load.id}`).join()).toBe(
    "start early,end early,start late,start later,end late,end later",
  );
});

test("a withdrawn request fails by itself, and its load goes on for the others", async () => {
  const world = publisher({ "db.a": "xyz" }, [first("stays", "db.a"), first("leaves", "db.a")]);
  await world.steps(1);
  world.request("leaves").done = true;
  await world.steps(3);
  expect(world.told("leaves").at(-1)).toBe("failed db.a");
  expect(world.told("stays")).toEqual(["backfill_start db.a", "backfill_end db.a"]);
});

test("a load ends once its waiters are silent, but not while they beat, and not a first load", async () => {
  const letters = String.fromCharCode(...Array.from({ length: 50 }, (_, index) => 65 + index));
  const world = publisher({ "db.a": letters }, [
    followed("silent", "db.a"),
    followed("alive", "db.a"),
    first("f", "db.a"),
  ]);
  for (let beat = 0; beat < 5; beat++) {
    world.request("alive").beat = beat;
    await world.steps(5);
  }
  expect(world.queue.requests.filter(({ done }) => done)).toMatchObject([{ id: "silent" }]);
  expect(world.told("silent").at(-1)).toBe("failed db.a");
});

/** It has read db.b and the first document of db.m, and has yet to read db.y. */
async function halfWay() {
  const collections = { "db.b": "x", "db.m": "xy", "db.y": "x" };
  const world = publisher(collections, [first("f", "db.*")]);
  await world.steps(2);
  return { world, collections };
}

test.for([
  ["db.y", "db.a", "fails"],
  ["db.b", "db.z", "fails"],
  ["db.m", "other.m", "fails"],
  ["other.m", "db.m", "fails"],
  ["db.y", "db.z", "goes on"],
  ["db.b", "db.a", "goes on"],
  ["other.z", "db.z", "goes on"],
])("at db.m, when %s is renamed to %s, a load %s", async ([ns, to, outcome]) => {
  const { world, collections } = await halfWay();
  collections[to] = "x";
  delete collections[ns];
  await world.loader.noticed({ kind: "rename", ns, to, lsn: 0 });
  await world.steps(5);
  expect(world.request("f").done).toBe(true);
  expect(world.request("f").problem ? "fails" : "goes on").toBe(outcome);
  expect(world.records.includes("db.z x")).toBe(outcome === "goes on" && to === "db.z");
});

test("G12: a change is covered only if a later chunk includes it, also in a collection that is new", async () => {
  const { world, collections } = await halfWay();
  collections["db.n"] = "x";
  const writes = ["db.b x", "db.m x", "db.m y", "db.n x", "other.z x"].map((text) => ({
    ns: text.slice(0, -2),
    id: text.at(-1),
  }));
  const marks = await world.loader.marksFor(writes, 0);
  expect(marks.map(([{ covered }]) => covered)).toEqual([false, false, true, true, false]);
  await world.steps(5);
  expect(world.records).toContain("db.n x");
});

test("G12: a first load in the checkpoint's earlier format goes on, under its own id", async () => {
  const load = {
    id: "f",
    patterns: ["db.*"],
    ns: "db.m",
    lastId: "x",
    published: 1,
    estimated: 2,
    attempt: 5,
    chunks: 2,
  };
  const world = publisher({ "db.b": "x", "db.m": "xy", "db.y": "x" }, [first("f", "db.*")]);
  await world.loader.resume(loadsIn({ v: 1, load }), 0);
  expect(world.notices).toMatchObject([{ kind: "backfill_resume", load: { id: "f", mark: "f", chunks: 2 } }]);
  await world.steps(3);
  expect(world.records).toEqual(["db.m y", "db.y x"]);
  expect(world.request("f").done).toBe(true);
});

test("the marks of as many first loads as can run fit Iggy's header", () => {
  const ids = ["x".repeat(24), ...Array(MAX_MARKS - 1).fill("abcdef")];
  const meta = {
    shardKey: "k".repeat(24),
    transaction: { id: `${"s".repeat(16)}-${2n ** 62n}`, index: 9_999_998, count: 9_999_999 },
    loads: ids.map((id) => ({ id, attempt: Date.now(), chunks: 999_999, covered: true })),
  };
  expect(formatMeta(meta).length).toBeLessThanOrEqual(255);
  expect(parseMeta(formatMeta(meta))).toEqual(meta);
});
