import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { GroupAdmin } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { FaultProxy, hasPostgres, memoryLogger, readTopic, until } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { finished, kovaFeed, owned, publishing } from "@kova-feed/testkit/kit";
import { ObjectId } from "mongodb";
import { describe, expect, test } from "vitest";

describe.skipIf(!(await hasPostgres()))("erase (skipped where there is no PostgreSQL)", () => {
  const kit = copyKit();
  const logger = memoryLogger();
  const HER = "Grace Hopper";
  const [hers, his] = [new ObjectId(), new ObjectId()];

  /** Two groups that fail on everything and quote it, a copy with a history, and a customer who has been deleted. */
  async function afterHerDelete() {
    const config = { ...kit.config(), ...kit.copyConfig({ orders: { history: true } }), partitions: 2 };
    await publishing(config);
    await kit.loaded(config);
    const onChange = ({ before, after }) => Promise.reject(new Error(`No mail for ${after.name ?? before.name}`));
    const joining = (group, more) => listen({ config, group, attempts: 1, onChange, logger, ...more });
    const groups = [owned(await joining("plain")), owned(await joining("whole", { wholeTransactions: true }))];
    await kit.transaction(async (options) => {
      await kit.orders.insertOne({ _id: hers, name: HER }, options);
      await kit.orders.insertOne({ _id: his, name: "Alan" }, options);
    });
    await kit.orders.updateMany({}, { $set: { visits: 1 } });
    await kit.orders.deleteOne({ _id: hers });
    await expect.poll(() => groups.map((each) => each.status().deadLettered)).toEqual([5, 4]);
    const erase = (...args) => finished(config, "erase", "--ns", kit.ns, ...args);
    return { config, erase };
  }

  async function lettersOf(group) {
    const letters = [];
    for await (const { key } of (await GroupAdmin.open(kit.feed.store, group, logger)).deadLetters()) letters.push(key);
    return letters;
  }

  /** Of real Iggy, the files of every topic of letters. Of the stand-in, their messages. */
  async function bytesOfLetters() {
    const { store } = kit.feed;
    const names = await store.topicNames();
    const topics = ["plain", "whole"].flatMap((group) => store.letterGenerationsIn(names, group));
    const messages = await Promise.all(topics.map((name) => readTopic(store.letters(name, 3))));
    const served = messages.flat().map(({ payload }) => String(payload));
    const directory = [`/proc/${kit.iggy.server.pid}/cwd/`].find((path) => existsSync(path));
    const entries = directory ? readdirSync(directory, { recursive: true, withFileTypes: true }) : [];
    const files = entries.filter((each) => each.isFile()).map(({ parentPath, name }) => join(parentPath, name));
    const texts = files.map((file) => readFileSync(file, "latin1"));
    return [...served, ...texts.filter((text) => text.includes('"failedAtMs"') && text.includes(kit.ns))].join();
  }

  async function bytesOfTables() {
    await kit.rows("checkpoint");
    const files = await kit.rows(`select encode(pg_read_binary_file(pg_relation_filepath(name)), 'escape')
      from unnest(array['$.orders', '$.orders_history']::regclass[]) name`);
    return files.join();
  }

  async function expectOnlyHim() {
    expect(await bytesOfLetters()).toContain("Alan");
    expect(await bytesOfLetters()).not.toContain(HER);
    expect(await bytesOfTables()).toContain("Alan");
    expect(await bytesOfTables()).not.toContain(HER);
    expect(await lettersOf("plain")).toEqual([`${his}`, `${his}`]);
    expect(await lettersOf("whole")).toEqual([`${his}`, `${his}`]);
  }

  test("it shows what it would remove, and with --yes leaves none of her bytes and all of his letters", async () => {
    const { config, erase } = await afterHerDelete();
    const plain = await GroupAdmin.open(kit.feed.store, "plain", logger);
    for await (const { id, key } of plain.deadLetters()) if (key === `${hers}`) await plain.discard([id]);
    expect((await erase("--id", `ObjectId("${hers}")`)).stdout).toMatch(/^Would erase.*3 row\(s\).*Add --yes/s);
    expect(await bytesOfLetters()).toContain(HER);
    expect(await bytesOfTables()).toContain(HER);

    const receipt = JSON.parse((await erase("--id", `${hers}`, "--yes", "--json")).stdout);
    expect(receipt.removed.deadLetters.map(({ group, waiting }) => `${group} ${waiting}`)).toEqual([
      ...Array(3).fill("plain false"),
      ...Array(3).fill("whole true"),
    ]);
    expect(receipt.removed.history).toMatchObject([{ copy: "c", rows: 3 }]);
    expect(Date.parse(receipt.remains[0].until) - Date.parse(receipt.at)).toBeCloseTo(7 * 86_400_000, -3);
    await expectOnlyHim();
    expect(await kit.verify(config)).toMatchObject({ right: true });
    expect(await bytesOfTables()).not.toContain(HER);
  });

  test.each([
    ["while it copies the letters", /^POST .*\.letters\..*messages/],
    ["before it deletes the old topic", /^DELETE .*\.letters\./],
  ])("a crash %s loses no letter, and the same command then finishes", async (_, request) => {
    const { config, erase } = await afterHerDelete();
    const args = ["--when", JSON.stringify({ before: { name: HER } }), "--yes"];
    const proxy = owned(await FaultProxy.start(kit.iggy.httpPort));
    const doomed = owned(
      kovaFeed({ ...config, address: proxy.inFrontOf(kit.iggy.httpUrl) }, "erase", "--ns", kit.ns, ...args),
    );
    proxy.impersonate((line) =>
      request.test(line) && doomed.process.kill("SIGKILL") ? "HTTP/1.1 503 \r\n\r\n" : undefined,
    );
    await until("it has died", () => proxy.interrupted > 0);
    await doomed.ended;
    expect(await lettersOf("plain")).toEqual(expect.arrayContaining([`${his}`]));
    expect(await erase(...args)).toMatchObject({ code: 0 });
    await expectOnlyHim();
  });

  test("it refuses a document that MongoDB or a copy still has, and a slip in the name", async () => {
    const { config, erase } = await afterHerDelete();
    const { relay, ...withoutRelay } = config;
    const refused = (words) => ({ code: 1, stderr: expect.stringContaining(words) });
    expect(await erase("--id", `${his}`, "--yes")).toMatchObject(refused("MongoDB still has"));
    expect(await finished(withoutRelay, "erase", "--ns", kit.ns, "--when", "{}", "--yes")).toMatchObject(
      refused(`${his}`),
    );
    expect(await finished(config, "erase", "--ns", `${kit.name}.order`, "--id", "1")).toMatchObject(
      refused(`mean ${kit.ns}?`),
    );
    expect(await erase("--when", '{"before": {"nmae": "Grace Hopper"}}')).toMatchObject(refused('mean "name"?'));
    expect(await erase("--when", '{"before.name": "x"}')).toMatchObject(refused('{"before": {"name": …}}'));
    const { copy, ...withoutCopy } = config;
    expect(await finished(withoutCopy, "erase", "--ns", kit.ns, "--id", `${hers}`, "--yes")).toMatchObject(
      refused('the copy "c", which this config lacks'),
    );
    expect(await lettersOf("plain")).toHaveLength(5);
  });

  test("it follows a rename, takes an id in capitals, and leaves her in no statistics and no status", async () => {
    const { config } = await afterHerDelete();
    await expect.poll(async () => (await finished(config, "status")).stdout).toContain("No mail for");
    await kit.rows("analyze $.orders_history");
    const statistics = async () => {
      await kit.rows("checkpoint");
      return (
        await kit.rows("select encode(pg_read_binary_file(pg_relation_filepath('pg_statistic')), 'escape')")
      ).join();
    };
    expect(await statistics()).toContain(HER);
    await kit.orders.rename("clients");
    await expect.poll(kit.feed.notices).toContainEqual(expect.objectContaining({ kind: "rename" }));
    const args = ["--ns", `${kit.name}.clients`, "--id", `${hers}`.toUpperCase(), "--yes"];
    expect(await finished(config, "erase", ...args)).toMatchObject({ code: 0 });
    await expectOnlyHim();
    expect(await statistics()).not.toContain(HER);
    await expect.poll(async () => (await finished(config, "status")).stdout).not.toContain("No mail for");
  });
});
