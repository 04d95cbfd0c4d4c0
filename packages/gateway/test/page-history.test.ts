// Searching the past on the page, in a real browser.
import { expect, test } from "vitest";
import { committed, pageKit, record } from "./page-kit.ts";

const kit = pageKit();
const { open, texts, shows, isLive, fill, submit, click, marks, write, notify } = kit;

const ORDER = "674a1c0000000000000000aa";
const ago = (minutes) => Date.now() - minutes * 60_000;

test("an order's id alone gives its timeline of an hour ago, with the actors and its collection's notices", async () => {
  await kit.feed.send(
    committed(record(1, { id: ORDER, context: { actor: "ada" } }), ago(62)),
    committed(record(2), ago(61)),
    committed(record(3, { id: ORDER, context: { actor: "bob" } }), ago(60)),
  );
  await notify({ kind: "drop", ns: "shop.carts", lsn: 4 }, { after: 3 });
  await notify({ kind: "drop", ns: "shop.orders", lsn: 5 }, { after: 3 });
  await open();
  await submit("Document id", `ObjectId("${ORDER}")`);
  await marks(3, 1);
  expect(await texts(".timeline .actor")).toEqual(["by bob", "by ada"]);
  expect(await texts(".timeline .head b")).toEqual(["drop", "update", "update"].flatMap((op) => [op, "shop.orders"]));
});

test("a collection, a condition and a time narrow a search together", async () => {
  await kit.feed.send(record(1), record(2), record(3, { ns: "other.things" }));
  await open();
  await fill("Collection", "orders");
  await fill("Condition", '{"after": {"qty": {"$gt": 1}}}');
  await submit("Since", "2h");
  await marks(2);
});

test("a row's id leads to its document's timeline, and Back leads to the live list", async () => {
  await write(1, 1, { id: { region: "eu", n: 7 } });
  await open();
  await kit.feed.send(record(2), record(3, { id: { region: "eu", n: 7 } }));
  await marks(3, 2);
  await kit.page.locator("#changes a").first().click();
  await marks(3, 1);
  await kit.page.goBack();
  await isLive();
  await marks(3, 2);
});

test("the address gives a colleague the same rows, whatever has been written since", async () => {
  await write(1, 2, { id: "a" });
  await open();
  await fill("Since", "2h");
  await submit("Document id", "a");
  await marks(2, 1);
  const link = new URL(kit.page.url());
  expect(Date.parse(link.searchParams.get("from"))).toBeLessThanOrEqual(ago(120));
  await write(3, 3, { id: "a" });
  await kit.page.goto("about:blank");
  await kit.page.goto(link.href);
  await shows("#outcome", "Searched 2 changes");
  await marks(2, 1);
});

test("a long search shows its progress, stops, and goes on from there", async () => {
  await write(1, 2_500);
  await open();
  const goesOn = /search\?.*after=.*until=\d/;
  await kit.page.route(goesOn, () => {});
  await submit("Since", "2h");
  await shows("#progress", "Read 1,000 of about 2,500");
  const abandoned = kit.page.waitForEvent("requestfailed", (request) => goesOn.test(request.url()));
  await click("Stop");
  await abandoned;
  await shows("#progress", "Stopped after 1,000");
  await kit.page.unrouteAll();
  await click("Continue");
  await shows("#left-out", "2,300 older");
});

test("a search whose first reply is slow says so at once, and can be stopped", async () => {
  await open();
  const first = /search\?.*from=2h/;
  await kit.page.route(first, () => {});
  await submit("Since", "2h");
  await shows("#asking", "Searching");
  const abandoned = kit.page.waitForEvent("requestfailed", (request) => first.test(request.url()));
  await click("Stop");
  await abandoned;
  await expect.poll(() => texts("#asking")).toEqual([]);
});

test("an empty result says what was searched, and offers the nearest collection", async () => {
  await kit.feed.send(record(1), record(2, { ns: "shop.users" }));
  await open();
  await fill("Document id", "1");
  await submit("Collection", "shop.order");
  await expect
    .poll(async () => (await texts("#outcome p"))[0])
    .toMatch(/^No change to the document 1 in shop\.order from .+ to .+\. Searched 2 changes\.$/);
  await shows("#outcome", "Did you mean shop.orders?");
  await kit.page.getByRole("link", { name: "shop.orders" }).click();
  await marks(1);
});
