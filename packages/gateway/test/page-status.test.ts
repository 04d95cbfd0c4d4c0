// The page's cards, its warning and its layout on a phone, in a real browser.
import { listen } from "@kova-feed/listener";
import { memoryLogger } from "@kova-feed/testkit";
import { owned } from "@kova-feed/testkit/kit";
import { expect, test } from "vitest";
import { pageKit, range } from "./page-kit.ts";

const kit = pageKit();
const { open, texts, shows, amend, failingGroup } = kit;

/** Gives the function that sets what the status says of its one group. */
async function openWithGroup(first) {
  let reported = first;
  owned(await listen({ config: kit.feed.config, group: "copy-main", onChange() {}, logger: memoryLogger() }));
  await amend(/v1\/status/, (status) => ({ ...status, groups: [{ ...status.groups[0], ...reported }] }));
  await open();
  return (next) => {
    reported = next;
  };
}

test("a copy that loads shows its progress and the time left, and later its last verify", async () => {
  const progress = { doing: "loading shop.orders", done: 120_000, total: 300_000, secondsLeft: 180 };
  const report = await openWithGroup({ progress });
  await shows("#groups", "loading shop.orders: 120,000 of about 300,000, 3 min left");
  expect(await texts("#groups .state")).toEqual(["loading"]);
  expect(await kit.page.locator("#groups progress").evaluate((bar) => bar.position)).toBe(0.4);

  report({ lastVerify: { at: new Date().toISOString(), result: "wrong", rows: 3 } });
  await shows("#groups .verify .problem", "3 rows wrong");
  expect(await kit.page.locator("#groups progress").count()).toBe(0);
});

test("a first load of unknown size shows how far it has got", async () => {
  await openWithGroup({ load: { state: "loading", ns: "shop.orders", published: 1_500, estimated: 0 } });
  await shows("#groups", "loading shop.orders: 1,500 so far");
});

test("the lag chart has a scale, and a selection outlasts its next sample", async () => {
  const report = await openWithGroup({ lagSeconds: 0 });
  await kit.page.locator("#groups b").selectText();
  report({ lagSeconds: 45 });
  await expect.poll(() => texts("#groups .scale span")).toEqual(["45 s", "0"]);
  expect(await texts("#groups figcaption")).toEqual([expect.stringMatching(/^lag, last \d+ s$/)]);
  expect(await kit.page.evaluate("String(getSelection())")).toBe("copy-main");
});

test("a relay that is down is called a relay", async () => {
  await kit.feed.store.relay("rs0").topic.ensure();
  await open();
  await shows("#warnings", "The relay rs0 is down.");
});

test("on a phone with 19 letters and 12 groups down, the warning is small and each part is one tap away", async () => {
  await (await failingGroup()).addLetters(19);
  const problem = { code: "NO_MEMBER", reason: "No member of the group is running.", fix: "Start one." };
  const down = (group, index) => ({
    ...group,
    name: `worker-${index}`,
    state: "down",
    healthy: false,
    deadLetters: 0,
    problem,
  });
  await amend(/v1\/status/, ({ groups, ...status }) => ({
    ...status,
    groups: [...groups, ...range(1, 12).map((index) => down(groups[0], index))],
  }));
  await kit.page.setViewportSize({ width: 360, height: 640 });
  await open();
  await kit.feed.send({ op: "insert", ns: "shop.orders", id: 20, before: {}, after: {}, lsn: 20 });
  await shows("#warnings", "12 groups are down.");
  expect((await kit.page.locator("#warnings").boundingBox()).height).toBeLessThan(64);
  const firstRows = { Status: "#groups li", Letters: "#dead-letters summary", Changes: "#changes li" };
  for (const [tab, rows] of Object.entries(firstRows)) {
    await kit.page.evaluate("scrollTo(0, document.body.scrollHeight)");
    const { x, y } = await kit.page.locator("nav").getByText(tab).boundingBox();
    await kit.page.mouse.click(x + 20, y + 20);
    const first = kit.page.locator(rows).first();
    await first.waitFor();
    const top = (await first.boundingBox()).y;
    expect(top).toBeGreaterThan(0);
    expect(top).toBeLessThan(500);
    expect(await kit.page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  }
});
