import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { listen } from "@kova-feed/listener";
import { createPublisher } from "@kova-feed/publisher";
import { memoryLogger, pick, readTopic, scratchDirectory, seededRandom, until } from "@kova-feed/testkit";
import { BSON, ObjectId } from "mongodb";
import { expect, test } from "vitest";
import { kovaFeed } from "../src/command.ts";
import { finished, owned, publishing, relayKit } from "./kit.ts";

const kit = relayKit();

test("under writes and deletes, with the relay killed midway, a copy ends equal to the collection", async () => {
  const random = seededRandom("backfill");
  const kinds = [(n) => n, (n) => `s${n}`, (n) => new Date(n), (n) => ({ n }), (n) => ObjectId.createFromTime(n)];
  const ids = Array.from({ length: 3_000 }, (_, n) => kinds[n % kinds.length](n));
  await kit.orders.insertMany(ids.map((_id) => ({ _id, n: 0 })));
  const first = owned(kovaFeed(kit.config(), "relay"));
  await first.prints('"publishing"');

  const [copy, notices, plain] = [new Map(), [], []];
  let snapshots = 0;
  const onChange = ({ op, before, after, snapshot }) => {
    if (snapshot) snapshots++;
    if (op === "delete") copy.delete(JSON.stringify(before._id));
    else copy.set(JSON.stringify(after._id), after);
  };
  const { config } = kit.feed;
  owned(await listen({ config, group: "copy", snapshots: true, onChange, onNotice: ({ kind }) => notices.push(kind) }));
  owned(
    await listen({
      config,
      group: "plain",
      onChange: (change) => plain.push(change),
      onNotice: (notice) => plain.push(notice),
    }),
  );
  const command = owned(kovaFeed(config, "backfill", kit.ns, "--rate", "500", "--json"));
  const writing = (async () => {
    while (command.running) {
      const filter = { _id: pick(random, ids) };
      await (random() < 0.3
        ? kit.orders.deleteOne(filter)
        : kit.orders.updateOne(filter, { $inc: { n: 1 } }, { upsert: true }));
    }
  })();
  await until("the backfill is under way", () => snapshots > 300);
  await first.kill();
  expect(notices).toEqual(["backfill_start"]);
  await publishing(kit.config());
  await writing;
  expect([await command.ended, JSON.parse(command.stdout).state]).toEqual([0, "done"]);

  await kit.orders.insertOne({ _id: "marker" });
  await until("both have the marker", () => copy.has('"marker"') && plain.at(-1)?.id === "marker");
  const stored = BSON.EJSON.serialize(await kit.orders.find().toArray());
  expect(Object.fromEntries(copy)).toEqual(
    Object.fromEntries(stored.map((document) => [JSON.stringify(document._id), document])),
  );
  expect(notices).toEqual(["backfill_start", "backfill_end"]);
  expect(plain.filter(({ snapshot, kind }) => snapshot || kind)).toEqual([]);
  expect(plain.length).toBeGreaterThan(20);
});

test("a backfill of what is missing or not published is refused", async () => {
  await publishing(kit.config());
  for (const [ns, reason] of [
    [`${kit.name}.none`, "no collection"],
    ["other.orders", "does not publish"],
    ["orders", "not one collection"],
  ]) {
    expect(await finished(kit.feed.config, "backfill", ns)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(reason),
    });
  }
});

test("a redacted value is in no byte of the topics, the spool or the logs", async () => {
  using spool = scratchDirectory();
  const redact = { [kit.ns]: ["ssn", "cards.number"] };
  const user = (_id, more) => ({ _id, ssn: "HIDDEN-1", cards: [{ number: "HIDDEN-2", brand: "SHOWN" }], ...more });
  await kit.orders.insertOne(user("stored"));
  const relay = owned(kovaFeed(kit.config({}, { redact }), "relay"));
  await relay.prints('"publishing"');
  await kit.orders.insertMany([user("small"), user("large", { pad: "x".repeat(3_000_000) })]);
  await kit.transaction((options) => kit.orders.updateMany({}, { $set: { ssn: "HIDDEN-3" } }, options));
  await kit.orders.aggregate([{ $out: "copy" }]).toArray();
  await kit.mongo.client.db("elsewhere").collection("users").insertOne(user("moved"));
  await kit.mongo.client.db("admin").command({ renameCollection: "elsewhere.users", to: `${kit.name}.moved` });
  await kit.orders.deleteOne({ _id: "small" });
  const backfill = await finished(kit.feed.config, "backfill", kit.ns);
  await kit.published();
  await relay.stop();

  const logger = memoryLogger();
  const hook = () =>
    createPublisher({ config: { ...kit.feed.config, redact, spool_dir: spool.path }, role: () => "primary", logger });
  const first = hook();
  const throwing = Object.defineProperty({}, "a", { enumerable: true, get: () => JSON.parse("HIDDEN-4") });
  await kit.iggy.server.stop();
  first.committed({
    lsn: 1,
    writes: [user("hook"), throwing].map((after, id) => ({
      op: "update",
      ns: kit.ns,
      id,
      before: user("hook"),
      after,
    })),
  });
  await first.close({ timeoutMs: 0 });
  const spooled = readdirSync(spool.path)
    .map((name) => readFileSync(join(spool.path, name), "latin1"))
    .join();
  await kit.iggy.server.start();
  expect(await hook().close()).toBe(true);

  const { store } = kit.feed;
  const names = (await store.broker.listTopics()).filter((name) => name.split(".")[0] === store.records.name);
  const topics = names.map((name) => new store.records.constructor(store.broker, { name }, logger));
  expect(names).toHaveLength(3);
  const messages = (await Promise.all(topics.map(readTopic))).flat().map(({ payload }) => String(payload));
  const parts = messages
    .flatMap((text) => JSON.parse(text).part?.data ?? [])
    .map((data) => atob(data))
    .join("");
  for (const place of [messages.join(), parts, spooled]) expect(place).toContain("SHOWN");
  expect(messages.join()).toContain('"snapshot":true');
  expect([messages, parts, spooled, relay.stderr, backfill.stderr, logger.lines].join().includes("HIDDEN")).toBe(false);
});
