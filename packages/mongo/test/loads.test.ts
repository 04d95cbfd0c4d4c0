import { GroupAdmin, requestBackfill } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { memoryLogger } from "@kova-feed/testkit";
import { IMAGES, owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { BSON } from "mongodb";
import { expect, onTestFinished, test } from "vitest";

const kit = relayKit();
const logger = memoryLogger();
const admin = (command) => kit.mongo.client.db("admin").command(command);
const snapshots = async () => (await kit.feed.records()).filter(({ snapshot }) => snapshot);
const noticed = (wanted) => expect.poll(() => kit.feed.notices()).toContainEqual(expect.objectContaining(wanted));
const member = async (group, more) =>
  owned(await listen({ config: kit.feed.config, group, snapshots: true, onChange() {}, logger, ...more }));

async function filled(...names) {
  for (const name of names) await (await kit.db.createCollection(name, IMAGES)).insertOne({ _id: name });
  return names.map((name) => `${kit.name}.${name}`);
}

const PASSING_ERROR = 239;
const LASTING_ERROR = 2;

/** Until the function that it gives is called. */
async function failReads(namespace, errorCode) {
  const data = { failCommands: ["find"], namespace, errorCode };
  const set = (mode) => admin({ configureFailPoint: "failCommand", mode, data });
  await set("alwaysOn");
  onTestFinished(() => set("off"));
  return () => set("off");
}

test("an id whose load has ended loads again, and another group's load of that id is its own", async () => {
  const [a, b] = await filled("a", "b");
  await publishing(kit.config());
  const [one, other] = await Promise.all([member("one"), member("other")]);
  await one.load({ id: "reindex", ns: a });
  await Promise.all([one.load({ id: "reindex", ns: a }), other.load({ id: "reindex", ns: b })]);
  expect((await snapshots()).map(({ id }) => id).sort()).toEqual(["a", "a", "b"]);
});

test("a load of a name that is near a real one is refused, and one of a collection that is yet to come is empty", async () => {
  await publishing(kit.config());
  const listener = await member("g");
  await expect(listener.load({ ns: `${kit.name}.order` })).rejects.toThrow(`Did you mean "${kit.ns}"?`);
  await listener.load({ ns: `${kit.name}.refunds` });
  const slip = await member("total", { from: "snapshot", when: { ns: `${kit.name}.Orders` } });
  await expect.poll(() => slip.status().problem?.fix).toContain(kit.ns);
});

test("a load that fails half-way rejects with the cause", async () => {
  const [, m] = await filled("a", "m");
  await publishing(kit.config());
  await failReads(m, LASTING_ERROR);
  const loading = (await member("g")).load({ ns: `${kit.name}.*` });
  await expect(loading).rejects.toMatchObject({ code: "BACKFILL_FAILED", message: expect.stringContaining(m) });
  expect(await snapshots()).toMatchObject([{ id: "a" }]);
});

test("G12: a first load that a rename would leave without a collection gives a gap", async () => {
  const [, m] = await filled("b", "m", "z");
  await publishing(kit.config());
  const release = await failReads(m, PASSING_ERROR);
  const gaps = [];
  const onNotice = ({ kind, reason }) => kind === "gap" && gaps.push(reason);
  await member("g", { from: "snapshot", when: { ns: `${kit.name}.*` }, onNotice });
  await noticed({ kind: "backfill_start", ns: m });
  await kit.db.collection("z").rename("a");
  await noticed({ kind: "rename" });
  await release();
  await expect.poll(() => gaps).toEqual(["load_failed"]);
});

test("a throttled backfill holds up no other load, and is served by one of its own collection", async () => {
  const [a] = await filled("a");
  await kit.orders.insertMany(Array.from({ length: 2_000 }, (_, _id) => ({ _id })));
  await publishing(kit.config());
  const backfill = requestBackfill(kit.feed.store, {
    ns: kit.ns,
    rate: 5,
    logger,
    signal: new AbortController().signal,
  });
  await backfill.next();
  const listener = await member("g");
  await listener.load({ ns: a });
  expect((await backfill.next()).value.state).toBe("running");
  await listener.load({ ns: kit.ns });
  await expect.poll(async () => (await backfill.next()).value).toMatchObject({ state: "done", published: 2_000 });
});

test("a load ends when its last call is aborted", async () => {
  const [, m] = await filled("a", "m");
  await publishing(kit.config());
  await failReads(m, PASSING_ERROR);
  const aborting = new AbortController();
  const loading = (await member("g")).load({ ns: `${kit.name}.*`, signal: aborting.signal });
  await noticed({ kind: "backfill_start", ns: m });
  aborting.abort(new Error("enough"));
  await expect(loading).rejects.toThrow("enough");
  await noticed({ kind: "backfill_end", ns: m, reason: "failed" });
});

test("a first load ends when its group is deleted", async () => {
  const [, m] = await filled("a", "m");
  await publishing(kit.config());
  await failReads(m, PASSING_ERROR);
  const listener = await member("g", { from: "snapshot", when: { ns: `${kit.name}.*` } });
  await noticed({ kind: "backfill_start", ns: m });
  await listener.stop();
  await (await GroupAdmin.open(kit.feed.store, "g", logger)).delete();
  await noticed({ kind: "backfill_end", ns: m, reason: "failed" });
});

test("a load does not list its database again for each collection", async () => {
  await filled(..."abcdefghijklmnopqrst");
  await publishing(kit.config());
  const listings = async () => (await admin({ serverStatus: 1 })).metrics.commands.listCollections.total;
  const listener = await member("g");
  const before = await listings();
  await listener.load({ ns: `${kit.name}.*` });
  expect(await snapshots()).toHaveLength(20);
  expect((await listings()) - before).toBeLessThan(10);
});

test.for([
  { name: "a running backfill", state: "running", published: ["b", "c"] },
  { name: "a backfill that was asked for", state: undefined, published: ["a", "b", "c"] },
])("$name, stored beside the relay's lease, goes on to its end", async ({ state, published }) => {
  await kit.orders.insertMany([..."abc"].map((_id) => ({ _id })));
  await (await publishing(kit.config())).stop();
  const { store } = kit.feed;
  const { lease, backfill } = store.relay((await store.list("relay"))[0]);
  await backfill.write((await backfill.read()).version, { v: 1, id: "old", ns: kit.ns, rate: 500 });
  const { version, value } = await lease.read();
  const lastId = Buffer.from(BSON.serialize({ _id: "a" })).toString("base64");
  const progress = state && { id: "old", ns: kit.ns, state, published: 0, estimated: 3, lastId };
  await lease.write(version, { ...value, checkpoint: { ...value.checkpoint, backfill: progress } });
  await publishing(kit.config());
  await noticed({ kind: "backfill_end", count: published.length });
  expect((await snapshots()).map(({ id }) => id)).toEqual(published);
  expect((await backfill.read()).value).toBeFalsy();
});
