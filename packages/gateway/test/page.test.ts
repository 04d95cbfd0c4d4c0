// The page's sessions and outages, in a real browser.
import { listen } from "@kova-feed/listener";
import { FaultProxy, memoryLogger } from "@kova-feed/testkit";
import { blocksIn } from "@kova-feed/testkit/docs";
import { owned } from "@kova-feed/testkit/kit";
import { expect, test } from "vitest";
import { pageKit, record } from "./page-kit.ts";

const kit = pageKit();
const { serve, open, texts, shows, isLive, submit, click, marks, failingGroup } = kit;

test("a typed admin token is gone after a logout in another tab, and after a session that ended", async () => {
  await (await failingGroup()).addLetters(1);
  await serve({ token: "reader", admin_token: "admin" });
  await kit.page.goto(kit.url);
  await submit("Token", "reader");
  const adminToken = kit.page.getByLabel("Admin token");
  const other = await kit.page.context().newPage();
  const logOutInOtherTab = async () => {
    await other.goto(kit.url);
    await other.getByRole("button", { name: "Log out" }).click();
  };
  for (const endSession of [logOutInOtherTab, () => kit.page.context().clearCookies()]) {
    await adminToken.fill("admin");
    await endSession();
    await submit("Token", "reader");
    await adminToken.waitFor();
    expect(await adminToken.inputValue()).toBe("");
  }
});

test("a typed admin token is gone although this tab never found itself logged out", async () => {
  await (await failingGroup()).addLetters(1);
  await serve({ token: "reader", admin_token: "admin" });
  await kit.page.goto(kit.url);
  await submit("Token", "reader");
  await kit.page.getByLabel("Admin token").fill("admin");
  await kit.page.route(/v1\//, (route) => route.abort());
  const other = await kit.page.context().newPage();
  await other.goto(kit.url);
  await other.getByRole("button", { name: "Log out" }).click();
  await other.getByLabel("Token", { exact: true }).fill("reader");
  await other.keyboard.press("Enter");
  await other.getByLabel("Admin token").waitFor();
  const typed = () => kit.page.locator("input").evaluateAll((inputs) => inputs.map(({ value }) => value));
  await expect.poll(typed).not.toContain("admin");
});

test("while Iggy is down or the gateway is frozen, the last state stays, marked as old, under a warning at the top", async () => {
  await (await listen({ config: kit.feed.config, group: "g", onChange() {}, logger: memoryLogger() })).stop();
  await kit.page.setViewportSize({ width: 360, height: 640 });
  await open();
  await kit.iggy.server.kill();
  await shows("#warnings", "as they were at");
  await shows("#warnings", "cannot be reached");
  expect(await texts("#connection")).toEqual(["not live"]);
  expect(await texts(".old #groups b")).toEqual(["g"]);
  expect((await kit.page.locator("#warnings").boundingBox()).y).toBeLessThan(200);

  await kit.page.reload();
  await shows("#warnings", "cannot be reached");
  kit.isFrozen = true;
  await kit.iggy.server.start();
  await kit.feed.send(record(1));
  await shows("#warnings", "The gateway does not answer");
  kit.isFrozen = false;
  await marks(1);
});

test("it goes on from its cursor after a restart behind a proxy and a new login, names the true cause, and logs out", async () => {
  await serve({ token: "first" });
  await kit.page.goto(kit.url);
  await submit("Token", "wrong");
  await shows("#login-error", "not accepted");
  await submit("Token", "first");
  await isLive();
  await kit.feed.send(record(1));
  await marks(1);
  await kit.gateway.stop();
  await kit.feed.send(record(2));
  await serve({ token: "second" });
  await shows("#connection", "locked");
  await kit.gateway.stop();
  await submit("Token", "second");
  await shows("#login-error", "The gateway does not answer. A proxy answered 502");
  await serve({ token: "second" });
  await submit("Token", "second");
  await marks(2, 1);
  await kit.page.getByRole("button", { name: "Log out" }).click();
  await shows("#connection", "locked");
  await marks();
});

test("a frozen Iggy is named, and the gateway is not blamed", async () => {
  const { address } = kit.feed.config;
  const proxy = owned(await FaultProxy.start(Number(/:(\d+)/.exec(address)[1])));
  await serve({}, { address: proxy.inFrontOf(address) });
  await kit.page.goto(kit.url);
  await isLive();
  proxy.break("hold_replies");
  await expect.poll(() => texts("#warnings p")).toEqual([expect.stringMatching(/^Iggy /)]);
  proxy.heal();
});

test("a log-out that failed is tried again, and its warning goes", async () => {
  await serve({ token: "reader" });
  await kit.page.goto(kit.url);
  await submit("Token", "reader");
  await isLive();
  await kit.page.route(/v1\/session/, (route) => route.abort());
  await click("Log out");
  await shows("#warnings", "You are still logged in");
  await kit.page.unrouteAll();
  await kit.page.locator("#login").waitFor();
  expect(await texts("#warnings p")).toEqual([]);
});

test("a page of another origin reads only if it is listed, and creates no group", async () => {
  const other = kit.url.replace("127.0.0.1", "localhost");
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
    [kit.url, "blocked"],
  ]) {
    await kit.page.goto(`${origin}/openapi.json`);
    expect(await kit.page.evaluate(attempts, `http://127.0.0.1:${kit.port}`)).toBe(outcome);
  }
  expect(await kit.feed.store.list("group")).toEqual([]);
});

test("the browser example in the docs outlasts a proxy's 502", async () => {
  await serve();
  const logged = [];
  kit.page.on(
    "console",
    async (message) => message.text().startsWith("record") && logged.push((await message.args()[1].jsonValue()).lsn),
  );
  await kit.page.goto(`${kit.url}/openapi.json`);
  const opened = kit.page.waitForResponse(/events/);
  await kit.page.evaluate(`(() => { ${blocksIn("docs/guides/http-clients.md", "js")[0]} })()`);
  await opened;
  await kit.feed.send(record(1));
  await expect.poll(() => logged).toEqual([1]);
  const refused = kit.page.waitForResponse((reply) => reply.status() === 502);
  await kit.gateway.stop();
  await refused;
  await kit.feed.send(record(2));
  await serve();
  await expect.poll(() => logged).toEqual([1, 2]);
});
