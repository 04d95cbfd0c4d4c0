// Dead letters on the page, in a real browser.
import { expect, test } from "vitest";
import { pageKit } from "./page-kit.ts";

const kit = pageKit();
const { serve, open, texts, shows, submit, click, failingGroup, amend } = kit;

const showsLetters = (count) => expect.poll(() => kit.page.locator("#dead-letters details").count()).toBe(count);
const amendLetters = (change) => amend(/dead-letters\?/, (reply) => ({ ...reply, items: reply.items?.map(change) }));

async function openFirstLetter(count = 1) {
  await open({ admin_token: "admin" });
  await showsLetters(count);
  await kit.page.getByLabel("Admin token").fill("admin");
  await kit.page.locator("#dead-letters summary").first().click();
}

test("a letter opens to all of its error and its record", async () => {
  const long = "x".repeat(3_000);
  const { addLetters } = await failingGroup({ error: `${long} why` });
  await addLetters(1, { after: { long, end: "of the record" } });
  await openFirstLetter();
  await shows("#groups", "1 dead letter");
  await shows("#dead-letters pre", "of the record");
  await shows("#dead-letters pre", `${long} why`);
});

test("a letter's row names its collection and its document, and counts its records and redrives", async () => {
  await (await failingGroup()).addLetters(1);
  await amendLetters((letter) => ({ ...letter, ns: "shop.orders", key: "A-7", records: 3, redrives: 2 }));
  await open();
  await expect
    .poll(() => texts("#dead-letters summary .head > *"))
    .toEqual(["shop.orders", "A-7", "and 2 more records", "failed again after 2 redrives"]);
});

test("a redrive that works says so, also of a group's last letter", async () => {
  const { addLetters, redrivenLsns } = await failingGroup();
  await addLetters(1);
  await openFirstLetter();
  await click("Redrive");
  await showsLetters(0);
  await shows("#dead-letters .good", "Redriven");
  expect(redrivenLsns).toEqual([1]);
});

test("a redrive that fails again says so beside its button", async () => {
  await (await failingGroup({ failsAgain: true })).addLetters(1);
  await openFirstLetter();
  await click("Redrive");
  await shows("#dead-letters li li .answer .problem", "The redrive failed again");
  expect(await texts("#dead-letters .good")).toEqual([]);
});

test("a letter is discarded once that is confirmed", async () => {
  await (await failingGroup()).addLetters(2);
  await openFirstLetter(2);
  kit.page.once("dialog", (dialog) => dialog.accept());
  await click("Discard");
  await shows("#dead-letters .good", "Discarded");
  expect(await waitingLsns()).toHaveLength(1);
});

test("a redrive of letter 20 with the reading token gets a plain answer beside its button", async () => {
  const { addLetters, redrivenLsns } = await failingGroup();
  await addLetters(20);
  await serve({ token: "reader", admin_token: "admin" });
  await kit.page.goto(kit.url);
  await submit("Token", "reader");
  await kit.page.getByLabel("Admin token").fill("reader");
  const letter = kit.page.locator("#dead-letters li li").nth(19);
  await letter.locator("summary").click();
  await click("Redrive");
  const answer = letter.getByRole("status");
  await expect
    .poll(() => answer.textContent())
    .toBe("That is not the admin token. The token that reads cannot redrive.");
  const button = await letter.getByRole("button", { name: "Redrive" }).boundingBox();
  expect(Math.abs((await answer.boundingBox()).y - button.y)).toBeLessThan(60);

  await letter.getByLabel("Admin token").fill("admin");
  await click("Redrive");
  await expect.poll(() => redrivenLsns).toHaveLength(1);
});

async function waitingLsns() {
  const { items } = await (await fetch(`${kit.gateway.url}/v1/dead-letters?group=g`)).json();
  return items.map(({ payload }) => JSON.parse(payload).lsn).toSorted((a, b) => a - b);
}

test.each([2, 102])("Discard all over %i letters spares those that arrive before it is confirmed", async (count) => {
  const { addLetters } = await failingGroup();
  await addLetters(count);
  await open({ admin_token: "admin" });
  await showsLetters(Math.min(count, 100));
  await kit.page.getByLabel("Admin token").fill("admin");
  const asked = kit.page.waitForEvent("dialog");
  const clicked = kit.page.getByRole("button", { name: "Discard all" }).click();
  const dialog = await asked;
  await addLetters(3);
  const answered = kit.page.waitForResponse(/discard/);
  await dialog.accept();
  await Promise.all([clicked, answered]);
  expect(await waitingLsns()).toEqual([count + 1, count + 2, count + 3]);
  expect(dialog.message()).toContain(`${count} dead letters`);
});

test("Redrive all spares the letters that the page has yet to show", async () => {
  const { addLetters, redrivenLsns } = await failingGroup();
  await addLetters(2);
  await open({ admin_token: "admin" });
  await showsLetters(2);
  await kit.page.route(/dead-letters\?/, (route) => route.abort());
  await addLetters(3);
  await kit.page.getByLabel("Admin token").fill("admin");
  await kit.page.getByRole("button", { name: "Redrive all" }).click();
  await expect.poll(async () => (await waitingLsns()).filter((lsn) => lsn < 3)).toEqual([]);
  expect(await waitingLsns()).toEqual([3, 4, 5]);
  expect(redrivenLsns.toSorted()).toEqual([1, 2]);
});
