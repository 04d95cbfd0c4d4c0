// What each format looks like: each folder of fixtures has what one release added. These files never change.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startGateway } from "@kova-feed/gateway";
import { feedStatus, GroupAdmin } from "@kova-feed/group";
import { LeaseEntrySchema } from "@kova-feed/lease";
import { listen } from "@kova-feed/listener";
import {
  BackfillRequestSchema,
  loadsIn,
  parseMeta,
  RegisterEntrySchema,
  readHookLoads,
  readLoadRequests,
  readStoredRules,
  takeStartNumber,
} from "@kova-feed/log";
import { parseHeader } from "@kova-feed/protocol";
import { createPublisher } from "@kova-feed/publisher";
import { readStored } from "@kova-feed/runtime";
import { memoryLogger, rawFeed, scratchDirectory, startIggy } from "@kova-feed/testkit";
import { owned } from "@kova-feed/testkit/kit";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { readFacts } from "../../../packages/core/copy/src/facts.ts";
import { readState } from "../../../packages/core/copy/src/stored-state.ts";
import { VerifyRegister } from "../../../packages/core/copy/src/verify-register.ts";
import { readLastVerify } from "../../../packages/core/group/src/admin/last-verify.ts";
import { LetterIndex } from "../../../packages/core/group/src/letters/letter-index.ts";
import { readRelayCheckpoint } from "../../../packages/mongo/src/relay/checkpoint.ts";
import { gapOfFreshStart } from "../../../packages/mongo/src/relay/known-relays.ts";
import { readLayout } from "../../../packages/postgres/src/copy/layout.ts";
import { readWatchCheckpoint } from "../../../packages/watcher/src/checkpoint.ts";
import { readBroker } from "../../cli/src/dev/saved-broker.ts";

const EVERYTHING = { include: [], exclude: [], outbox: [], numbers: "plain" };
const bytes = (name) => readFileSync(new URL(`fixtures/v1/${name}`, import.meta.url));
const json = (name) => JSON.parse(bytes(name));
const message = ({ payload, header }) => ({ payload: Buffer.from(payload), header });
const record = (lsn) => ({
  op: "update",
  ns: "db.orders",
  id: "674a1c",
  before: { sku: "kettle", qty: 1 },
  after: { sku: "kettle", qty: 2 },
  lsn,
});
const notice = { kind: "rename", ns: "db.a", to: "db.b", lsn: 120 };
const logger = memoryLogger();

let [iggy, feed] = [];
beforeAll(async () => {
  iggy = await startIggy();
  return () => iggy[Symbol.asyncDispose]();
});
beforeEach(async () => {
  feed = owned(await rawFeed(iggy));
  await feed.send(...json("records.json").map(message));
  await feed.store.notices.append(0, [message(json("notice.json"))]);
});

async function openGroup(lease = bytes("group-lease.json"), letter = bytes("dead-letter.json")) {
  const { leases, sharedLetters } = feed.store.group("g", 1);
  await Promise.all([leases.append(0, [{ payload: lease }]), sharedLetters.append(0, [{ payload: letter }])]);
  const seen = [];
  const keep = (each) => seen.push(each);
  return {
    seen,
    listener: owned(await listen({ config: feed.config, group: "g", onChange: keep, onNotice: keep, logger })),
  };
}

/** The file with its nth `"v": 1` raised to 4. */
function later(name, nth = 0) {
  let count = 0;
  return Buffer.from(String(bytes(name)).replace(/"v": 1/g, (found) => (count++ === nth ? '"v": 4' : found)));
}

test("a group resumes from its lease, redrives its dead letter, and reads records, headers, parts and a notice", async () => {
  const { seen } = await openGroup();
  const time = new Date("2026-01-01");
  await expect
    .poll(() => seen)
    .toMatchObject([{ ...record(119), time }, { ...record(120), time }, notice, record(121)]);
});

test.each([
  ["register entry", () => openGroup(later("group-lease.json", 0))],
  ["lease", () => openGroup(later("group-lease.json", 1))],
  ["group's checkpoint", () => openGroup(later("group-lease.json", 2))],
  ["dead letter", () => openGroup(undefined, later("dead-letter.json"))],
])("a later %s is refused", async (what, open) => {
  await expect(open().then(({ listener }) => listener.done)).rejects.toThrow(`The ${what} has format version 4`);
});

test("a later header is told apart, and its record is then judged by identity", () => {
  const [{ header }] = json("records.json");
  expect([parseHeader(header)?.major, parseHeader(`2${header.slice(1)}`)]).toEqual([119, undefined]);
});

test("a relay's lease, a backfill request and a watcher's lease open, and later ones are refused", async () => {
  const { value } = json("relay-lease.json");
  expect(readRelayCheckpoint(value.checkpoint, EVERYTHING).backfill.published).toBe(16);
  const { lease } = feed.store.relay("rs0");
  const version = await lease.write((await lease.read()).version, value);
  expect((await feedStatus(feed.store)).relays).toMatchObject([{ backfill: { ns: "db.orders", published: 16 } }]);
  await lease.write(version, JSON.parse(later("relay-lease.json", 2)).value);
  expect((await feedStatus(feed.store)).problem.code).toBe("UNKNOWN_FORMAT");

  const request = (text) =>
    readStored(BackfillRequestSchema, readStored(RegisterEntrySchema, JSON.parse(text), "").value, "");
  const watcher = (text) => readWatchCheckpoint(readStored(LeaseEntrySchema, JSON.parse(text), "").checkpoint);
  expect([request(bytes("backfill-request.json")).rate, watcher(bytes("watcher-lease.json")).partitions]).toEqual([
    500, 1,
  ]);
  expect(() => request(later("backfill-request.json", 1))).toThrow("version 4");
  expect(() => watcher(later("watcher-lease.json", 1))).toThrow("version 4");
});

test("a cursor resumes, and a later one is refused", async () => {
  const { url } = owned(await startGateway({ config: { ...feed.config, http: { address: "127.0.0.1:0" } }, logger }));
  const changes = async (after) => (await fetch(`${url}/v1/changes?after=${after}`)).json();
  const cursor = String(bytes("cursor.txt")).trim();
  expect((await changes(cursor)).items).toMatchObject([record(120), notice, record(121)]);
  const raised = Buffer.from(String(Buffer.from(cursor, "base64url")).replace('"v":1', '"v":2')).toString("base64url");
  expect(await changes(raised)).toMatchObject({ code: "BAD_CURSOR", reason: "The cursor has format version 2." });
});

test("a spool is sent, and a later one is refused and kept", async () => {
  using directory = scratchDirectory();
  const name = "000000000000.spool";
  const open = (content) => {
    writeFileSync(join(directory.path, name), content, "latin1");
    return createPublisher({ config: { ...feed.config, spool_dir: directory.path }, role: () => "follower", logger });
  };
  expect(await open(bytes(name)).close()).toBe(true);
  expect((await feed.records()).slice(5)).toEqual([record(120)]);
  expect(() => open(bytes(name).toString("latin1").replace("spool 1", "spool 2"))).toThrow("spool format 2");
  expect(readFileSync(join(directory.path, name))).toHaveLength(bytes(name).length);
});

const sample = (name) => readFileSync(new URL(`fixtures/v2/${name}`, import.meta.url));

test("a group in every mode resumes from its target's row, and redrives a whole transaction", async () => {
  const { leases, sharedLetters } = feed.store.group("g", 1);
  await leases.append(0, [{ payload: sample("group-lease.json") }]);
  await sharedLetters.append(0, [{ payload: sample("dead-letter.json") }]);
  const row = { version: "1", checkpoint: String(sample("target-row.json")) };
  const commit = (write, work) => work().then(() => Boolean(Object.assign(row, write)));
  const seen = [];
  const keep = (each) => seen.push(each);
  const modes = { wholeTransactions: true, exactlyOnce: { read: async () => row, commit } };
  owned(await listen({ config: feed.config, group: "g", ...modes, onChange: keep, onNotice: keep, logger }));
  const member = (id, index) => ({ id, context: { actor: "ada" }, transaction: { id: "t", index, count: 2 } });
  await expect.poll(() => seen).toMatchObject([member("a", 0), member("b", 1), record(120), notice, record(121)]);
});

test("requests for first loads, the second header, and the relay's and a watcher's checkpoints open", async () => {
  const requests = { read: async () => ({ value: JSON.parse(sample("load-requests.json")).value }) };
  expect(await readLoadRequests(requests)).toMatchObject([{ group: "g", patterns: ["db.*"] }]);
  expect(readRelayCheckpoint(JSON.parse(sample("relay-checkpoint.json")), EVERYTHING).load.chunks).toBe(2);
  const watcher = JSON.parse(sample("watcher-checkpoint.json"));
  expect(readWatchCheckpoint(watcher).mode).toEqual({ exactlyOnce: true });
  expect(() => readWatchCheckpoint({ ...watcher, v: 3 })).toThrow("version 3");
  expect(parseMeta('{"txn":["t",1,2],"cut":true,"routed":true,"load":["L",5,2,true]}')).toEqual({
    transaction: { id: "t", index: 1, count: 2 },
    cut: true,
    loads: [{ id: "L", attempt: 5, chunks: 2, covered: true }],
  });
});

async function listed() {
  const letters = [];
  for await (const letter of (await GroupAdmin.open(feed.store, "g", logger)).deadLetters()) letters.push(letter);
  return letters;
}
const asMessages = (values) => values.map((each) => ({ payload: Buffer.from(JSON.stringify(each)) }));

test("letters in the shared topic, with a copy and a note of discarding, are listed and moved whole", async () => {
  const { leases, sharedLetters } = feed.store.group("g", 1);
  await leases.append(0, [{ payload: bytes("group-lease.json") }]);
  await sharedLetters.append(0, asMessages(JSON.parse(sample("letter-log.json"))));
  const before = await listed();
  expect(before).toMatchObject([{ id: "0-1-0005", stack: "    at onChange", redriving: false }]);
  await (await GroupAdmin.open(feed.store, "g", logger)).discard([]);
  expect(await listed()).toEqual(before);
  expect(await feed.store.topicNames()).not.toContain(sharedLetters.name);
});

test("a lease's own topic of letters opens, with its notes, its index and the checkpoint that names it", async () => {
  const { checkpoint, log, index } = third("letters.json");
  const { leases } = feed.store.group("g", 1);
  const lease = json("group-lease.json");
  await leases.append(0, asMessages([{ ...lease, value: { ...lease.value, checkpoint } }]));
  const topic = feed.store.letters({ group: "g", partition: 0, generation: checkpoint.letters.generation }, 3);
  await topic.append(0, asMessages(log));
  await topic.append(2, asMessages([{ ...index, stamp: (await topic.log(0).poll({ offset: 0 }, 1))[0].stamp }]));
  expect(await listed()).toMatchObject([
    { id: "0-1-0005", redriving: true },
    { id: "0-3-0005", redrives: 1, redriving: false },
  ]);
  expect((await new LetterIndex(topic).load()).events).toEqual([[0, 1, 5, 4, 0, 1, 200, 9, 0, 4]]);
});

test("a copy's state of version 1 opens", () => {
  const state = JSON.parse(sample("copy-state.json"));
  expect(readState({ head: state, tables: [] }).tables.get("shop.orders")).toMatchObject({
    work: { phase: "reloading" },
  });
});

const third = (name) => JSON.parse(readFileSync(new URL(`fixtures/v3/${name}`, import.meta.url)));

test("a relay's checkpoint opens with its own settings, and a later one is refused", () => {
  const checkpoint = third("relay-checkpoint.json");
  expect(readRelayCheckpoint(checkpoint, EVERYTHING)).toEqual(checkpoint);
  expect(() => readRelayCheckpoint({ ...checkpoint, v: 3 }, EVERYTHING)).toThrow("version 3");
});

test("redaction rules, what is known of relays, and hooks' terms open", async () => {
  const { store } = feed;
  const put = async (register, name) => register.write((await register.read()).version, third(name));
  await put(store.redactionRules(), "redaction-rules.json");
  await put(store.relayStarts(), "relay-starts.json");
  await put(store.knownRelays(), "known-relays.json");
  await put(store.hookTerms(), "hook-terms.json");
  expect(await readStoredRules(store.redactionRules())).toEqual([{ ns: "db.users", path: "pin" }]);
  expect(await takeStartNumber(store.relayStarts())).toBe(4102444800001);
  expect(await gapOfFreshStart(store, { name: "rs0", members: [], settings: EVERYTHING })).toMatchObject({
    fromLsn: 0,
  });
  expect((await feedStatus(store)).hooks).toMatchObject([{ name: "db-0:7", state: "down", lagRecords: 2 }]);
});

test("the loads in a relay's checkpoint open in each of their formats, with their requests and marks", async () => {
  expect(loadsIn(json("relay-lease.json").value.checkpoint)).toMatchObject([{ kind: "backfill", published: 16 }]);
  expect(loadsIn(JSON.parse(sample("relay-checkpoint.json")))).toMatchObject([{ kind: "first", ns: "db.orders" }]);
  const { checkpoint, queue, meta } = third("loads.json");
  expect(loadsIn(checkpoint)).toEqual(checkpoint.loads);
  expect(await readLoadRequests({ read: async () => ({ value: queue }) })).toEqual(queue.requests);
  expect(parseMeta(meta).loads).toEqual([{ id: "bWFyaw", attempt: 1767225600000, chunks: 2, covered: true }]);
});

test("a copy's state of a head and its tables opens, and so does the feed's id", async () => {
  const { identity, ...stored } = third("copy-tables.json");
  const { tables, ...head } = readState(stored);
  expect({ head, tables: [...tables.values()] }).toEqual(stored);
  expect(readLayout(stored.tables[0].layout).views).toHaveLength(1);
  expect(() => readState({ ...stored, head: { v: 4 } })).toThrow("version 4");
  const register = feed.store.identity();
  await register.write((await register.read()).version, identity);
  expect((await readFacts({ store: feed.store, group: "copy-c" })).feedId).toBe(identity.id);
});

test("a copy's state with one phase, and a request of verify, open", async () => {
  const state = third("copy-state.json");
  expect(readState({ head: state, tables: [] }).tables.get("db.orders")).toMatchObject({ hasHistory: true });
  const register = feed.store.register(feed.store.verifyRequests("copy-c"), 0);
  await register.write((await register.read()).version, third("verify-request.json"));
  expect(await new VerifyRegister(feed.store, "copy-c").serve(undefined)).toEqual(state.work.request);
});

test("the result of a copy's last verify opens, and so does a request without one", async () => {
  const register = feed.store.register(feed.store.verifyRequests("copy-c"), 0);
  await register.write((await register.read()).version, third("verify-request.json"));
  expect(await readLastVerify(feed.store, "copy-c")).toBeUndefined();
  await register.write((await register.read()).version, third("last-verify.json"));
  expect(await readLastVerify(feed.store, "copy-c")).toEqual(third("last-verify.json").last);
});

test("a hook's loads and the saved broker of dev open", async () => {
  const loads = await readHookLoads({ read: async () => ({ value: third("hook-loads.json") }) });
  expect(loads).toMatchObject([{ ns: "db.orders", chunks: 1 }]);
  const streams = readBroker(new URL("fixtures/v3/dev-broker.json", import.meta.url));
  expect(streams.get("kova").get("changes").partitions).toMatchObject([{ nextOffset: 8 }]);
});
