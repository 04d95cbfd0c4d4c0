// The gateway's page, in a real browser.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { startGateway } from "@kova-feed/gateway";
import { listen } from "@kova-feed/listener";
import { chromiumProgram, freePort, memoryLogger, rawFeed, startIggy } from "@kova-feed/testkit";
import { blocksIn } from "@kova-feed/testkit/docs";
import { owned } from "@kova-feed/testkit/kit";
import { chromium } from "playwright-core";
import { beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";

const executablePath = chromiumProgram();
let [iggy, browser, feed, page, url, port, gateway, isFrozen] = [];

beforeAll(async () => {
  [iggy, browser] = await Promise.all([startIggy(), executablePath && chromium.launch({ executablePath })]);
  return () => Promise.all([iggy[Symbol.asyncDispose](), browser?.close()]);
});

/** The page is reached through a proxy, which answers 502 while the gateway is away. */
beforeEach(async ({ skip }) => {
  skip(!executablePath, "Chromium is not installed.");
  await iggy.server.start();
  [feed, port, isFrozen] = [owned(await rawFeed(iggy, { partitions: 2 })), await freePort(), false];
  await feed.store.ensure();
  const proxy = createServer((request, response) => {
    if (isFrozen) return;
    const { method, headers, url: path } = request;
    const upstream = forward({ host: "127.0.0.1", port, method, headers, path, agent: false }, (reply) =>
      reply.on("error", () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(
      upstream.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end())),
    );
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  url = `http://127.0.0.1:${proxy.address().port}`;
  page = await owned(await browser.newContext()).newPage();
  page.setDefaultTimeout(60_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  return () => expect(errors).toEqual([]);
});

async function serve(http) {
  const config = { ...feed.config, http: { address: `127.0.0.1:${port}`, ...http } };
  gateway = owned(await startGateway({ config, logger: memoryLogger() }));
}
const texts = (selector) => page.locator(selector).allTextContents();
const shows = (selector, text) => expect.poll(async () => (await texts(selector)).join("\n")).toContain(text);
const isLive = () => expect.poll(() => texts("#connection")).toEqual(["live"]);
async function open(http) {
  await serve(http);
  await page.goto(url);
  await isLive();
}
async function submit(label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}
const record = (lsn, more) => ({
  op: "update",
  ns: "shop.orders",
  id: lsn,
  before: { qty: 0 },
  after: { qty: lsn },
  lsn,
  ...more,
});
const marks = (...lsns) => expect.poll(() => texts("mark")).toEqual(lsns.map((lsn) => `qty: 0 → ${lsn}`));
const notify = (notice) =>
  feed.store.notices.append(0, [{ payload: Buffer.from(JSON.stringify({ lsn: 1, offsets: [0, 0], ...notice })) }]);

test("a row has a time, shows the path and the part that changed, opens to all of it, and keeps stored text as text", async () => {
  await open();
  const markup = "<img src=x onerror=alert(1)>";
  const fields = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`field${index}`, index]));
  const image = (qty, end) => ({
    ...fields,
    items: [0, 1, 2, 3, { qty }],
    note: "a".repeat(300) + end,
    [markup]: markup,
  });
  await feed.send(record(1, { id: markup, before: image(1, "old"), after: image(2, "new") }));
  await expect
    .poll(() => texts("mark"))
    .toEqual(["items.4.qty: 1 → 2", expect.stringMatching(/^note: …a+old" → …a+new"$/)]);
  expect([await texts("#changes time"), (await texts("#changes"))[0]]).toEqual([
    [expect.stringMatching(/\d:\d\d/)],
    expect.stringContaining("and 19 more"),
  ]);
  await page.locator("#changes summary").click();
  await shows("#changes pre", '"field39": 39');
  expect(await page.locator("img").count()).toBe(0);
});

test("a pause counts what waits and what is left out, and a gap is shown once and never dropped", async () => {
  await open();
  await page.getByRole("button", { name: "Pause" }).click();
  await notify({ kind: "gap", message: "Some are missing." });
  await feed.send(...Array.from({ length: 260 }, (_, index) => record(index + 1)));
  await shows("#waiting", "201 wait, and 60 older ones were left out");
  expect([await texts("#connection"), await texts("#changes li")]).toEqual([["paused"], []]);
  await page.getByRole("button", { name: "Resume" }).click();
  await shows("#left-out", "60 older changes");
  expect([await texts("#changes .gap"), (await texts("mark")).length]).toEqual([["gap"], 200]);
  await submit("Filter", '{"after": {"qty": 260}}');
  await marks(260);
  expect(await texts("#changes .gap")).toEqual(["gap"]);
});

test("dead letters are counted, open in full, keep a selection, and are redriven or discarded with the admin token", async () => {
  const [handled, long] = [[], "x".repeat(3_000)];
  const onChange = ({ id }, { redriven }) => (redriven ? handled.push(id) : Promise.reject(new Error(`${long} why`)));
  owned(await listen({ config: feed.config, group: "g", attempts: 1, onChange, logger: memoryLogger() }));
  await feed.send(...[1, 2, 3, 4, 5, 6, 7, 8].map((lsn) => record(lsn, { after: { long, end: "of the record" } })));
  await open({ admin_token: "admin" });
  await shows("#groups", "8 dead letter(s)");
  await expect.poll(() => page.locator("#dead-letters details").count()).toBe(8);
  await page.locator("#dead-letters summary").first().click();
  await shows("#dead-letters pre", "of the record");
  await shows("#dead-letters pre", `${long} why`);

  await page.locator("#groups b").selectText();
  const samples = () => page.locator("#groups polyline").getAttribute("points");
  await expect.poll(samples).not.toBe(await samples());
  expect(await page.evaluate("String(getSelection())")).toBe("g");

  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  await page.getByLabel("Admin token").fill("wrong");
  await click("Redrive");
  await shows("#dead-letters", "missing or wrong");
  await page.getByLabel("Admin token").fill("admin");
  await click("Redrive");
  await shows("#dead-letters b", "g: 7");
  page.once("dialog", (dialog) => dialog.accept());
  await click("Discard all");
  await expect.poll(() => texts("#dead-letters li")).toEqual([]);
  expect(handled).toEqual([1]);
});

/** Has the group "g" make a dead letter of each record, unless it is redriven. */
async function failingGroup() {
  const redrivenLsns = [];
  const onChange = ({ lsn }, { redriven }) => (redriven ? redrivenLsns.push(lsn) : Promise.reject(new Error("a bug")));
  const listener = owned(
    await listen({ config: feed.config, group: "g", attempts: 1, onChange, logger: memoryLogger() }),
  );
  let sent = 0;
  async function addLetters(count) {
    await feed.send(...Array.from({ length: count }, () => record(++sent)));
    await expect.poll(() => listener.status().deadLettered).toBe(sent);
  }
  return { addLetters, redrivenLsns };
}
const showsLetters = (count) => expect.poll(() => page.locator("#dead-letters details").count()).toBe(count);

async function waitingLsns() {
  const { items } = await (await fetch(`${gateway.url}/v1/dead-letters?group=g`)).json();
  return items.map(({ payload }) => JSON.parse(payload).lsn).toSorted((a, b) => a - b);
}

test.each([2, 102])("Discard all over %i letters spares those that arrive before it is confirmed", async (count) => {
  const { addLetters } = await failingGroup();
  await addLetters(count);
  await open({ admin_token: "admin" });
  await showsLetters(Math.min(count, 100));
  await page.getByLabel("Admin token").fill("admin");
  const asked = page.waitForEvent("dialog");
  const clicked = page.getByRole("button", { name: "Discard all" }).click();
  const dialog = await asked;
  await addLetters(3);
  const answered = page.waitForResponse(/discard/);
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
  await page.route(/dead-letters\?/, (route) => route.abort());
  await addLetters(3);
  await page.getByLabel("Admin token").fill("admin");
  await page.getByRole("button", { name: "Redrive all" }).click();
  await expect.poll(async () => (await waitingLsns()).filter((lsn) => lsn < 3)).toEqual([]);
  expect(await waitingLsns()).toEqual([3, 4, 5]);
  expect(redrivenLsns.toSorted()).toEqual([1, 2]);
});

test("a typed admin token is gone after a logout in another tab, and after a session that ended", async () => {
  await serve({ token: "reader", admin_token: "admin" });
  await page.goto(url);
  await submit("Token", "reader");
  const adminToken = page.getByLabel("Admin token");
  const other = await page.context().newPage();
  const logOutInOtherTab = async () => {
    await other.goto(url);
    await other.getByRole("button", { name: "Log out" }).click();
  };
  for (const endSession of [logOutInOtherTab, () => page.context().clearCookies()]) {
    await adminToken.fill("admin");
    await endSession();
    await submit("Token", "reader");
    await adminToken.waitFor();
    expect(await adminToken.inputValue()).toBe("");
  }
});

test("a typed admin token is gone although this tab never found itself logged out", async () => {
  await serve({ token: "reader", admin_token: "admin" });
  await page.goto(url);
  await submit("Token", "reader");
  await page.getByLabel("Admin token").fill("admin");
  await page.route(/v1\//, (route) => route.abort());
  const other = await page.context().newPage();
  await other.goto(url);
  await other.getByRole("button", { name: "Log out" }).click();
  await other.getByLabel("Token", { exact: true }).fill("reader");
  await other.keyboard.press("Enter");
  await other.getByLabel("Admin token").waitFor();
  await expect.poll(() => page.locator("#admin-token").inputValue()).toBe("");
});

test("while Iggy is down or the gateway is frozen, the last state stays, marked as old, under a warning at the top", async () => {
  await (await listen({ config: feed.config, group: "g", onChange() {}, logger: memoryLogger() })).stop();
  await page.setViewportSize({ width: 360, height: 640 });
  await open();
  await iggy.server.kill();
  await shows("#warnings", "as they were at");
  await shows("#warnings", "cannot be reached");
  expect([await texts("#connection"), await texts(".old #groups b")]).toEqual([["not live"], ["g"]]);
  expect((await page.locator("#warnings").boundingBox()).y).toBeLessThan(200);

  await page.reload();
  await shows("#warnings", "cannot be reached");
  isFrozen = true;
  await iggy.server.start();
  await feed.send(record(1));
  await shows("#warnings", "The gateway does not answer");
  isFrozen = false;
  await marks(1);
});

test("it goes on from its cursor after a restart behind a proxy and a new login, names the true cause, and logs out", async () => {
  await serve({ token: "first" });
  await page.goto(url);
  await submit("Token", "wrong");
  await shows("#login-error", "not accepted");
  await submit("Token", "first");
  await isLive();
  await feed.send(record(1));
  await marks(1);
  await gateway.stop();
  await feed.send(record(2));
  await serve({ token: "second" });
  await shows("#connection", "locked");
  await gateway.stop();
  await submit("Token", "second");
  await shows("#login-error", "The gateway does not answer. A proxy answered 502");
  await serve({ token: "second" });
  await submit("Token", "second");
  await marks(2, 1);
  await page.getByRole("button", { name: "Log out" }).click();
  await shows("#connection", "locked");
  await marks();
});

test("a filter keeps the rows that match, is in the URL, and waits for a gateway that is down", async () => {
  await open();
  await feed.send(record(1), record(2, { ns: "other.things" }));
  await marks(2, 1);
  await submit("Filter", '{"opp": 1}');
  await shows("#filter-error", 'Did you mean "op"?');
  await gateway.stop();
  await submit("Filter", "other.*");
  await shows("#filter-error", "will be applied");
  await serve();
  await marks(2);
  expect(new URL(page.url()).searchParams.get("when")).toBe("other.*");
  await page.reload();
  await isLive();
  await feed.send(record(3), record(4, { ns: "other.things" }));
  await marks(4);
});

test("a page of another origin reads only if it is listed, and creates no group", async () => {
  const other = url.replace("127.0.0.1", "localhost");
  await serve({ origins: [other] });
  const attempts = (target) => {
    const body = JSON.stringify({ wait: 0 });
    const posts = [{ mode: "no-cors" }, { headers: { "content-type": "application/json" } }];
    const sent = posts.map((more) => fetch(`${target}/v1/groups/g/pull`, { method: "POST", body, ...more }));
    return Promise.allSettled(sent).then(() =>
      fetch(`${target}/v1/status`).then(
        ({ status }) => status,
        () => "blocked",
      ),
    );
  };
  for (const [origin, outcome] of [
    [other, 200],
    [url, "blocked"],
  ]) {
    await page.goto(`${origin}/openapi.json`);
    expect(await page.evaluate(attempts, `http://127.0.0.1:${port}`)).toBe(outcome);
  }
  expect(await feed.store.list("group")).toEqual([]);
});

test("the browser example in the docs outlasts a proxy's 502", async () => {
  await serve();
  const logged = [];
  page.on(
    "console",
    async (message) => message.text().startsWith("record") && logged.push((await message.args()[1].jsonValue()).lsn),
  );
  await page.goto(`${url}/openapi.json`);
  const opened = page.waitForResponse(/events/);
  await page.evaluate(`(() => { ${blocksIn("docs/guides/http-clients.md", "js")[0]} })()`);
  await opened;
  await feed.send(record(1));
  await expect.poll(() => logged).toEqual([1]);
  const refused = page.waitForResponse((reply) => reply.status() === 502);
  await gateway.stop();
  await refused;
  await feed.send(record(2));
  await serve();
  await expect.poll(() => logged).toEqual([1, 2]);
});
