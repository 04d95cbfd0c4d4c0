import { signAccess } from "@kova-feed/access";
import { expect, test } from "vitest";
import { gatewayKit, headed, record } from "./gateway-kit.ts";

const kit = gatewayKit();
const HEX = "674a1c0000000000000000aa";

async function searchOver(...records) {
  await kit.feed.store.ensure();
  if (records.length > 0) await kit.feed.send(...records);
  const gateway = await kit.serve();
  const search = async (query) => (await gateway.get("/v1/search", { from: "start", until: "now", ...query })).json();
  return { gateway, search };
}
const lsnsIn = ({ rows }) => rows.map(({ item }) => item.lsn);
const notify = (notice) => kit.feed.store.notices.append(0, [headed({ offsets: [0], ...notice })]);

test("an id is taken as the commands print it, and as the shell does", async () => {
  const ids = [HEX, 7, { a: 1, b: "x" }, "line\nbreak"];
  const { search } = await searchOver(...ids.map((id, index) => record(index + 1, { id })));
  const typed = [
    HEX,
    `"${HEX}"`,
    `ObjectId('${HEX}')`,
    `{"$oid": "${HEX}"}`,
    "7",
    '{ "a": 1, "b": "x" }',
    "line\\u000abreak",
  ];
  const found = await Promise.all(typed.map(async (id) => lsnsIn(await search({ id }))));
  expect(found).toEqual([[1], [1], [1], [1], [2], [3], [4]]);
});

test("a search counts down what is left, and ends where the feed ended when it began", async () => {
  const { search } = await searchOver(record(1), record(2), record(3));
  const first = await search({ limit: 2 });
  expect(first).toMatchObject({ from: "start", done: false, scanned: 2, left: 1 });
  await expect.poll(() => Date.now()).toBeGreaterThan(Date.parse(first.until));
  await kit.feed.send(record(4));
  await notify({ kind: "drop", ns: "db.c", lsn: 5, offsets: [4] });
  const second = await search({ after: first.cursor, until: first.until });
  expect(lsnsIn(second)).toEqual([3]);
  expect(second).toMatchObject({ done: true, scanned: 1, left: 0 });
});

test("a search of a topic that does not exist is done at once", async () => {
  const gateway = await kit.serve();
  const reply = await gateway.get("/v1/search", { from: "2h", until: "now" });
  expect(await reply.json()).toMatchObject({ rows: [], done: true });
});

test("a search that ends before it begins is refused", async () => {
  const { search } = await searchOver();
  expect(await search({ from: "1h", until: "2h" })).toMatchObject({ code: "BAD_OPTION" });
});

test.each([
  ["shop.order", "shop.orders"],
  ["Orders", "shop.orders"],
  ["staging.orders", "shop.orders"],
  ["shop.invoices", undefined],
  ["shop.orders", undefined],
])("the collection nearest to %s is %s", async (ns, nearest) => {
  const { search } = await searchOver(record(1, { ns: "shop.orders" }), record(2, { ns: "shop.users" }));
  expect((await search({ ns })).nearest).toBe(nearest);
});

test.each(["shop.orders", "orders"])("a search in %s has the notices that concern it, and gaps", async (ns) => {
  const { search } = await searchOver();
  await notify({ kind: "drop", ns: "shop.users", lsn: 1 });
  await notify({ kind: "rename", ns: "shop.new", to: "shop.orders", lsn: 2 });
  await notify({ kind: "drop", ns: "shop", lsn: 3 });
  await notify({ kind: "gap", ns: "shop.users", reason: "unpublished", lsn: 4 });
  await notify({ kind: "gap", reason: "overflow", lsn: 5 });
  expect(lsnsIn(await search({ ns }))).toEqual([2, 3, 5]);
});

test("the bearer of an access token may not search", async () => {
  const secret = "s".repeat(32);
  const gateway = await kit.serve({ http: { token: "reader", signing_secret: secret } });
  const access = await signAccess({ secret, expiresIn: "1h", scope: { "db.c": {} } });
  const reply = await gateway.get("/v1/search", { from: "start" }, { authorization: `Bearer ${access}` });
  expect(reply.status).toBe(403);
});

test("a live client is served again and again while long searches run", async () => {
  await kit.feed.store.ensure();
  const after = { text: "x".repeat(500) };
  for (let batch = 0; batch < 20; batch++) {
    const lsns = Array.from({ length: 1_000 }, (_, index) => batch * 1_000 + index + 1);
    await kit.feed.send(...lsns.map((lsn) => headed(record(lsn, { after }))));
  }
  const { gateway, search } = await searchOver();
  let { cursor } = await gateway.changes({});
  let isSearching = true;
  async function searchToEnd() {
    let reply = await search({ id: "none" });
    while (!reply.done) reply = await search({ id: "none", after: reply.cursor, until: reply.until });
    isSearching = false;
  }
  const searches = Promise.all(Array.from({ length: 4 }, searchToEnd));
  let served = 0;
  while (isSearching) {
    await kit.feed.send(headed(record(50_000 + served)));
    const reply = await gateway.changes({ after: cursor, wait: 30 });
    expect(reply.items).toHaveLength(1);
    cursor = reply.cursor;
    served++;
  }
  await searches;
  expect(served).toBeGreaterThan(1);
});
