// What a move carries besides the readers' places, and what it refuses. moving.test.ts follows the docs from end to end.
import { GroupAdmin, groupReport, moveFeed } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { changeHookTerms } from "@kova-feed/log";
import { inMongo } from "@kova-feed/mongo";
import { memoryLogger, rawFeed, until } from "@kova-feed/testkit";
import { brief, IMAGES, owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { beforeEach, expect, test } from "vitest";

const kit = relayKit();
const logger = memoryLogger();
let next;

beforeEach(async () => {
  next = owned(await rawFeed(kit.iggy, { partitions: 2 }));
});

const move = (to = next) => moveFeed(kit.feed.store, to.store, logger);
const relayOnNext = (relay) => publishing({ ...kit.config(relay), ...next.config });
const join = async ({ config }, options) =>
  owned(await listen({ config, group: "g", onChange() {}, logger, ...options }));
const refusal = (reason) => ({ code: "BUSY", reason: expect.stringContaining(reason) });

/** A feed at rest, whose group has read one write. */
async function atRest(options) {
  const relay = await publishing(kit.config());
  const member = await join(kit.feed, options);
  await kit.orders.insertOne({ _id: "old" });
  await until("the write is dealt with", () => member.status().handled + member.status().deadLettered > 0);
  await relay.stop();
  await member.stop();
}

test("a redaction rule that only the old feed knows still holds", async () => {
  const relay = await publishing(kit.config({}, { redact: { [kit.ns]: ["pin"] } }));
  await relay.stop();
  await kit.orders.insertOne({ _id: "a", pin: 1234 });
  await move();
  await relayOnNext();
  await kit.orders.insertOne({ _id: "marker" });
  await expect.poll(async () => (await next.records()).length).toBe(2);
  expect((await next.records()).find(({ id }) => id === "a").after).toEqual({ _id: "a" });
});

test("the first relay of the new feed has its own settings apply, from where the old one stopped", async () => {
  const users = await kit.db.createCollection("users", IMAGES);
  const starts = kit.feed.store.relayStarts();
  // A relay on a machine whose clock was a day ahead has run here.
  await starts.write((await starts.read()).version, { v: 1, last: Date.now() + 86_400_000 });
  const relay = await publishing(kit.config({ include: [kit.ns] }));
  await relay.stop();
  await move();
  await users.insertOne({ _id: "ada" });
  await relayOnNext();
  await kit.orders.insertOne({ _id: "a" });
  await expect.poll(async () => brief(await next.records()).sort()).toEqual(["insert a", "insert ada"]);
});

test("a paused group stays paused, and the old feed's groups deliver no more", async () => {
  await atRest();
  await (await GroupAdmin.open(kit.feed.store, "g", logger)).pause("By hand.");
  await move();
  expect((await groupReport(next.store, "g")).problem.reason).toContain("By hand.");
  expect((await groupReport(kit.feed.store, "g")).problem.reason).toContain("has moved");
});

test("a group keeps its condition, so another program cannot take its name and its waiting changes", async () => {
  await atRest({ when: { ns: kit.ns } });
  await move();
  await expect(join(next, { when: { ns: "shop.users" } })).rejects.toMatchObject({ code: "BAD_CONDITION" });
});

test("a move can be run again, also to another topic", async () => {
  await atRest({ exactlyOnce: inMongo(kit.db) });
  expect(await move()).toEqual(await move());
  const other = owned(await rawFeed(kit.iggy));
  await move(other);
  expect((await groupReport(other.store, "g")).state).toBe("down");
});

test("a target that is restored to before the move gets a gap, and not just the changes since the move", async () => {
  const notices = [];
  const options = { exactlyOnce: inMongo(kit.db), onNotice: ({ kind }) => void notices.push(kind) };
  const rows = kit.db.collection("kova_feed_checkpoints");
  await atRest(options);
  await move();
  await relayOnNext();
  const member = await join(next, options);
  await until("both partitions have a row", async () => (await rows.countDocuments()) === 3);
  await kit.orders.insertOne({ _id: "new" });
  await until("it is handled", () => member.status().handled === 1);
  await member.stop();
  expect(notices).toEqual([]);
  await rows.deleteMany({ _id: { $regex: `/${next.config.topic}/` } });
  await join(next, options);
  await expect.poll(() => notices).toContain("gap");
});

test("a relay that is running is refused", async () => {
  await publishing(kit.config());
  await expect(move()).rejects.toMatchObject(refusal("is running, or did not stop cleanly"));
});

test("a relay that gave up its lease with sends under way is refused", async () => {
  await atRest();
  const { lease } = kit.feed.store.relay((await kit.feed.store.list("relay"))[0]);
  const { version, value } = await lease.read();
  await lease.write(version, { ...value, checkpoint: { ...value.checkpoint, stoppedCleanly: undefined } });
  await expect(move()).rejects.toMatchObject(refusal("did not stop cleanly"));
});

test("a hook that has not closed its term is refused", async () => {
  await atRest();
  const term = { id: "a", name: "db-0", beat: "b", isPrimary: true, fromLsn: 0, queued: 0, lagSeconds: 0 };
  await changeHookTerms(kit.feed.store.hookTerms(), () => ({ terms: [term] }));
  await expect(move()).rejects.toMatchObject(refusal("The commit hook in db-0"));
});

test("a group with a running member is refused", async () => {
  await atRest();
  const member = await join(kit.feed);
  await until("it holds the lease", () => member.status().state === "active");
  await expect(move()).rejects.toMatchObject(refusal("has a running member"));
});

test.each([
  ["a record", () => kit.orders.insertOne({ _id: "unread" }), () => kit.feed.before("unread")],
  ["a notice", () => kit.orders.drop(), () => until("the drop is out", async () => (await kit.feed.notices())[0])],
])("a group that has yet to read %s is refused, until it has", async (_, write, published) => {
  await atRest();
  const relay = await publishing(kit.config());
  await write();
  await published();
  await relay.stop();
  await expect(move()).rejects.toMatchObject(refusal("has not read all of it"));
  expect(await next.store.list("relay")).toEqual([]);

  const heard = [];
  const member = await join(kit.feed, { onChange: () => void heard.push(1), onNotice: () => void heard.push(1) });
  await until("it has caught up", () => heard.length > 0);
  await member.stop();
  expect((await move()).groups).toEqual(["g"]);
});

test("a group with dead letters is refused", async () => {
  await atRest({ attempts: 1, onChange: () => Promise.reject(new Error("no")) });
  await expect(move()).rejects.toMatchObject(refusal("has dead letters"));
});

test("a group in its first load is refused", async () => {
  await (await join(kit.feed, { from: "snapshot", when: { ns: kit.ns } })).stop();
  await expect(move()).rejects.toMatchObject(refusal("is in its first load"));
});

test.each([
  ["relay", () => relayOnNext()],
  ["group", () => join(next).then((member) => until("it works", () => member.status().partitions.length === 2))],
])("a %s that has run on the new topic is refused", async (kind, start) => {
  await atRest();
  await start();
  await expect(move()).rejects.toMatchObject({ reason: expect.stringMatching(`The ${kind} .* has already run`) });
});

test("a topic that does not exist is named", async () => {
  await expect(move()).rejects.toMatchObject({ code: "NOT_FOUND", reason: expect.stringContaining("no topic") });
});
