// The steps of "Move a feed" in docs/guides/upgrade.md, under writes.
import { groupReports } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { inMongo } from "@kova-feed/mongo";
import { hasPostgres, iggyUser, memoryLogger, rawFeed, startIggy, until } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { finished, owned, publishing } from "@kova-feed/testkit/kit";
import { describe, expect, onTestFinished, test, vi } from "vitest";

const WRITER = ["read_streams", "read_topics", "poll_messages", "manage_streams", "manage_topics", "send_messages"];

describe.skipIf(!(await hasPostgres()))("a feed that moves (skipped where there is no PostgreSQL)", () => {
  const kit = copyKit();

  /** Each gives the new feed, and the arguments with which `relay continue` finds the old one. */
  const DESTINATIONS = {
    async "more partitions"() {
      return { feed: owned(await rawFeed(kit.iggy, { partitions: 4 })), args: [] };
    },
    async "a new Iggy, under the same names"() {
      const { username, password } = await iggyUser(kit.iggy, "mover", WRITER);
      vi.stubEnv("KOVA_FEED_OLD_USERNAME", username);
      vi.stubEnv("KOVA_FEED_OLD_PASSWORD", password);
      onTestFinished(() => vi.unstubAllEnvs());
      const feed = owned(await rawFeed(owned(await startIggy()), { topic: kit.feed.config.topic }));
      return { feed, args: ["--old-address", kit.iggy.config.address] };
    },
  };

  /** A plain group, a total and a copy, each with the same options wherever the feed is. */
  async function startReaders(config, heard) {
    const logger = memoryLogger();
    const totals = kit.mongo.client.db(`${kit.name}-totals`);
    const count = (_, { tx }) =>
      totals.collection("totals").updateOne({ _id: "all" }, { $inc: { count: 1 } }, { session: tx, upsert: true });
    const total = { from: "snapshot", when: { ns: kit.ns }, exactlyOnce: inMongo(totals), onChange: count };
    return [
      owned(await listen({ config, group: "plain", onChange: ({ id }) => void heard.push(id), logger })),
      owned(await listen({ config, group: "total", ...total, logger })),
      await kit.start({ ...kit.copyConfig({ orders: { history: true } }), ...config }),
    ];
  }

  const total = async () => (await kit.mongo.client.db(`${kit.name}-totals`).collection("totals").findOne())?.count;
  const history = async () => (await kit.rows("select id::int from $.orders_history where not snapshot")).flat();
  const sorted = (numbers) => numbers.toSorted((a, b) => a - b);

  test.each(Object.keys(DESTINATIONS))("to %s loses and repeats nothing for any reader", async (destination) => {
    const { feed, args } = await DESTINATIONS[destination]();
    const heard = [];
    let written = 0;
    const write = async (count) => {
      for (const end = written + count; written < end; written++) await kit.orders.insertOne({ _id: written });
    };
    const relay = await publishing(kit.config());
    const readers = await startReaders(kit.feed.config, heard);
    await until("the loads are over", async () => {
      const { warnings, progress } = readers[2].status();
      return warnings && !progress && (await groupReports(kit.feed.store)).every(({ load }) => !load);
    });
    await write(10);
    const writing = write(30);
    await until("some are handled", () => heard.length >= 10);

    await relay.stop();
    await writing;
    await until("no group lags", async () => (await groupReports(kit.feed.store)).every((each) => !each.lagRecords));
    await Promise.all(readers.map((reader) => reader.stop()));
    await write(10);
    const next = { ...kit.config(), ...feed.config };
    const moved = await finished(next, "relay", "continue", kit.feed.config.topic, ...args);
    expect(moved.code, moved.stderr).toBe(0);
    expect(moved.lines.join("\n")).toContain("copy-c, plain, total");

    // The readers come late, when the changes in between are in the new topic already.
    await publishing(next);
    await write(1);
    await feed.before(written - 1);
    await startReaders(feed.config, heard);
    await write(10);
    const all = [...Array(written).keys()];
    await expect.poll(() => sorted(heard)).toEqual(all);
    await expect.poll(async () => sorted(await history())).toEqual(all);
    await expect.poll(async () => (await groupReports(feed.store)).every((each) => !each.lagRecords)).toBe(true);
    expect(await total()).toBe(written);
    expect(await kit.verify({ ...kit.copyConfig({ orders: { history: true } }), ...feed.config })).toMatchObject({
      right: true,
    });
  });

  test("a login that the old Iggy refuses names the variables that give another", async () => {
    vi.stubEnv("KOVA_FEED_OLD_PASSWORD", "not-this-one");
    onTestFinished(() => vi.unstubAllEnvs());
    const args = ["relay", "continue", "changes", "--old-address", kit.iggy.config.address];
    const { code, stderr } = await finished(kit.config(), ...args);
    expect(code).toBe(1);
    expect(stderr).toContain("KOVA_FEED_OLD_PASSWORD");
    expect(stderr).not.toContain("not-this-one");
  });
});
