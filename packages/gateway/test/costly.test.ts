import { until } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { gatewayKit, record } from "./gateway-kit.ts";

const kit = gatewayKit();
const copies = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const anyOf = (count) => JSON.stringify(copies(count, () => ({ after: { a: 0 } })));
const holding = (lsn, count) => record(lsn, { after: { a: Array(count).fill(1) } });
const lsns = ({ items }) => items.map(({ lsn }) => lsn);

test.each(["/v1/changes", "/v1/events"])("%s refuses a condition with too many comparisons", async (path) => {
  const reply = await (await kit.serve()).get(path, { when: anyOf(227) });
  expect(reply.status).toBe(400);
  expect(await reply.json()).toMatchObject({ code: "BAD_CONDITION", reason: expect.stringContaining("227") });
});

test("a record that costs too much to decide is delivered, and the next is decided", async () => {
  await kit.feed.send(holding(1, 100_000), holding(2, 10));
  const gateway = await kit.serve();
  expect(lsns(await gateway.changes({ from: "start", when: anyOf(200) }))).toEqual([1]);
});

test("a stream with a costly condition lets another client in between the records of one page", async () => {
  const gateway = await kit.serve();
  const reply = await gateway.get("/v1/events", { when: anyOf(200) });
  const order = [];
  const reading = (async () => {
    for await (const text of reply.body.pipeThrough(new TextDecoderStream())) {
      if (text.includes('"lsn":1}')) {
        await gateway.changes({ from: "start", limit: 1, when: '{"after":{"a":1}}' });
        order.push("other client");
        return;
      }
    }
  })();
  const matching = (lsn) => record(lsn, { after: { a: 0 } });
  await kit.feed.send(matching(1), ...copies(100, (index) => holding(index + 2, 1_000)), matching(0));
  await reading;
  const given = /gateway_items_total (\d+)/.exec(await (await gateway.get("/metrics")).text())[1];
  expect([order, given], "the stream has not reached its last record").toEqual([["other client"], "2"]);
});

test("long polls with a costly condition reach the end of a page without skipping a record", async () => {
  const wanted = (lsn) => record(lsn, { after: { a: [...Array(500).fill(1), 0] } });
  await kit.feed.send(...copies(30, (lsn) => (lsn % 10 === 9 ? wanted(lsn) : holding(lsn, 500))));
  const gateway = await kit.serve();
  const [seen, query] = [[], { from: "start", when: anyOf(200), limit: 2 }];
  await until("the last has come", async () => {
    const page = await gateway.changes(query);
    query.after = page.cursor;
    seen.push(...lsns(page));
    return seen.includes(29);
  });
  expect(seen).toEqual([9, 19, 29]);
});
