// The page's live list, in a real browser.
import { expect, test } from "vitest";
import { committed, pageKit, range, record } from "./page-kit.ts";

const kit = pageKit();
const { serve, open, texts, shows, isLive, submit, click, marks, write, notify } = kit;

const newestFirst = (first, last) => range(first, last).reverse();

test("a row shows the path and the part that changed, and opens to all of it", async () => {
  await open();
  const fields = Object.fromEntries(range(0, 39).map((index) => [`field${index}`, index]));
  const image = (qty, end) => ({ ...fields, items: [0, 1, 2, 3, { qty }], note: "a".repeat(300) + end });
  await kit.feed.send(record(1, { before: image(1, "old"), after: image(2, "new") }));
  await expect
    .poll(() => texts("mark"))
    .toEqual(["items.4.qty: 1 → 2", expect.stringMatching(/^note: …a+old" → …a+new"$/)]);
  await shows("#changes", "and 18 more");
  await kit.page.locator("#changes .kind").click();
  await shows("#changes pre", '"field39": 39');
});

test("stored text stays text", async () => {
  await open();
  const markup = "<img src=x onerror=alert(1)>";
  await kit.feed.send(
    record(1, { ns: `a.${markup}`, id: markup, after: { [markup]: markup }, context: { actor: markup } }),
  );
  await kit.page.locator("#changes .kind").click();
  await shows("#changes pre", markup);
  expect(await texts(".actor")).toEqual([`by ${markup}`]);
  expect(await kit.page.locator("img").count()).toBe(0);
});

test("after a pause, the top has the notices and says what was left out, with a way to see it", async () => {
  await open();
  await click("Pause");
  await write(1, 50);
  await notify({ kind: "gap", message: "Some are missing." }, { after: 50 });
  await notify({ kind: "drop", ns: "shop.carts", lsn: 51 }, { after: 50 });
  await write(52, 351);
  await shows("#waiting", "350 new changes and 2 notices");
  expect(await texts("#changes li")).toEqual([]);

  await click("Resume");
  await marks(...newestFirst(152, 351));
  expect(await texts("#above .kind")).toEqual(["drop", "gap"]);
  await shows("#left-out", "150 older changes are left out");
  expect((await kit.page.locator("#above").boundingBox()).y).toBeLessThan(400);

  await kit.page.getByRole("link", { name: "Show older" }).click();
  await marks(...newestFirst(52, 151), ...newestFirst(1, 50));
});

test("the count of what is left out is the same however often the list is filtered", async () => {
  await open();
  await write(1, 450);
  await shows("#left-out", "250 older");
  for (const least of [1, 2, 3]) {
    await submit("Condition", `{"after": {"qty": {"$gt": ${least}}}}`);
    await shows("#left-out", `${250 - least} older`);
  }
});

test("a filter lets nothing new into a paused list", async () => {
  await open();
  await kit.feed.send(record(1), record(2, { ns: "other.things" }), record(3));
  await marks(3, 2, 1);
  await click("Pause");
  await write(4, 6);
  await shows("#waiting", "3 new changes");
  await submit("Collection", "shop.orders");
  await marks(3, 1);
  await shows("#waiting", "3 new changes");
  await click("Resume");
  await marks(6, 5, 4, 3, 1);
});

test("the rows of four partitions are newest first", async () => {
  await open();
  const startMs = Date.now() - 60_000;
  for (const partition of [2, 0, 3, 1]) {
    const lsns = [1, 5, 9].map((lsn) => lsn + partition);
    await kit.feed.store.records.append(
      partition,
      lsns.map((lsn) => committed(record(lsn), startMs + lsn)),
    );
  }
  await marks(...newestFirst(1, 12));
});

test.each([
  ["its own", (timeMs) => notify({ kind: "drop", ns: "shop.orders", timeMs })],
  ["its header's", (timeMs) => notify({ kind: "drop", ns: "shop.orders" }, { timeMs })],
])("a drop is shown once, at %s time, also after a filter", async (_, drop) => {
  await open();
  const time = new Date(Date.now() - 600_000);
  await drop(time.getTime());
  await kit.feed.send(record(2), record(3, { ns: "other.things" }));
  await marks(3, 2);
  await submit("Collection", "shop.orders");
  await marks(2);
  await expect.poll(() => texts("#changes .kind")).toEqual(["update", "drop"]);
  expect(await kit.page.locator("#changes time").last().getAttribute("datetime")).toBe(time.toISOString());
});

test.each([
  ["Hebrew", "דוד", "שרה"],
  ["Arabic", "أحمد", "ليلى"],
  ["text that would end its isolation", "\u2069\u202eold", "new"],
])("in %s, the old value is left of the arrow and the new one is right of it", async (_, old, now) => {
  await open();
  await kit.feed.send(record(1, { before: { שם: old }, after: { שם: now } }));
  const parts = kit.page.locator("mark bdi");
  await expect.poll(() => parts.count()).toBe(3);
  const [path, from, to] = await Promise.all((await parts.all()).map((part) => part.boundingBox()));
  expect(path.x + path.width).toBeLessThan(from.x);
  expect(from.x + from.width).toBeLessThan(to.x);
});

test("the removal of an array's first element is one mark", async () => {
  await open();
  const items = ["a", "b", "c"].map((sku, index) => ({ sku, qty: index + 1 }));
  await kit.feed.send(record(1, { before: { items }, after: { items: items.slice(1) } }));
  await expect.poll(() => texts("mark")).toEqual(['items.0: removed {"sku":"a","qty":1}']);
});

test("an open row stays, with its selection, until it is closed", async () => {
  await open();
  await write(1, 1);
  await kit.page.locator("#changes .kind").click();
  await kit.page.locator("#changes pre").first().selectText();
  await write(2, 301);
  await marks(...newestFirst(102, 301), 1);
  await shows("#left-out", "100 older");
  expect(await kit.page.evaluate("String(getSelection())")).toContain("qty: 0 → 1");
  await kit.page.locator("#changes .kind").last().click();
  await marks(...newestFirst(102, 301));
});

test("a condition that is refused is no outage, whatever its words, and the list goes on", async () => {
  await open();
  await submit("Condition", '{"cursor":1}');
  await shows("#query-error", '"cursor"');
  await write(1, 1);
  await marks(1);
  expect(await texts("#warnings p")).toEqual([]);
  expect(await texts("#connection")).toEqual(["live"]);
});

test("a filter waits for a gateway that is down, and stays in the address", async () => {
  await open();
  await kit.feed.send(record(1), record(2, { ns: "other.things" }));
  await marks(2, 1);
  await kit.gateway.stop();
  await submit("Collection", "other.*");
  await shows("#query-error", "will be applied");
  await serve();
  await marks(2);
  await kit.page.reload();
  await isLive();
  await kit.feed.send(record(3), record(4, { ns: "other.things" }));
  await marks(4);
});
