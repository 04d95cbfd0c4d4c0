// A feed, a gateway and a real browser's page for each test.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { startGateway } from "@kova-feed/gateway";
import { listen } from "@kova-feed/listener";
import { chromiumProgram, freePort, memoryLogger, rawFeed, startIggy } from "@kova-feed/testkit";
import { owned } from "@kova-feed/testkit/kit";
import { chromium } from "playwright-core";
import { beforeAll, beforeEach, expect, onTestFinished } from "vitest";

export const record = (lsn, more) => ({
  op: "update",
  ns: "shop.orders",
  id: lsn,
  before: { qty: 0 },
  after: { qty: lsn },
  lsn,
  ...more,
});

export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** As a publisher sends it, with the time of its commit. */
export const committed = (item, timeMs) => ({
  payload: Buffer.from(JSON.stringify(item)),
  header: `1 ra 1 ${item.lsn} 0 ${timeMs}`,
});

/** The page is reached through a proxy, which answers 502 while the gateway is away. */
async function proxyFor(kit) {
  const proxy = createServer((request, response) => {
    if (kit.isFrozen) return;
    const { method, headers, url: path } = request;
    const upstream = forward({ host: "127.0.0.1", port: kit.port, method, headers, path, agent: false }, (reply) =>
      reply.on("error", () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(
      upstream.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end())),
    );
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}`;
}

function startForEachTest(kit) {
  const executablePath = chromiumProgram();
  let browser;
  beforeAll(async () => {
    [kit.iggy, browser] = await Promise.all([startIggy(), executablePath && chromium.launch({ executablePath })]);
    return () => Promise.all([kit.iggy[Symbol.asyncDispose](), browser?.close()]);
  });
  beforeEach(async ({ skip }) => {
    skip(!executablePath, "Chromium is not installed.");
    await kit.iggy.server.start();
    kit.feed = owned(await rawFeed(kit.iggy, { partitions: 4 }));
    await kit.feed.store.ensure();
    kit.port = await freePort();
    kit.isFrozen = false;
    kit.url = await proxyFor(kit);
    kit.page = await owned(await browser.newContext()).newPage();
    kit.page.setDefaultTimeout(60_000);
    const errors = [];
    kit.page.on("pageerror", (error) => errors.push(error));
    kit.page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && errors.push(message.text()));
    return () => expect(errors).toEqual([]);
  });
}

export function pageKit() {
  const kit = {
    async serve(http, more) {
      const config = { ...kit.feed.config, ...more, http: { address: `127.0.0.1:${kit.port}`, ...http } };
      kit.gateway = owned(await startGateway({ config, logger: memoryLogger() }));
    },
    async open(http) {
      await kit.serve(http);
      await kit.page.goto(kit.url);
      await kit.isLive();
    },
    texts: (selector) => kit.page.locator(selector).allTextContents(),
    shows: (selector, text) => expect.poll(async () => (await kit.texts(selector)).join("\n")).toContain(text),
    isLive: () => expect.poll(() => kit.texts("#connection")).toEqual(["live"]),
    marks: (...lsns) => expect.poll(() => kit.texts("mark")).toEqual(lsns.map((lsn) => `qty: 0 → ${lsn}`)),
    click: (name) => kit.page.getByRole("button", { name, exact: true }).click(),
    fill: (label, text) => kit.page.getByLabel(label, { exact: true }).fill(text),
    async submit(label, text) {
      await kit.fill(label, text);
      await kit.page.keyboard.press("Enter");
    },
    write: (first, last, more) => kit.feed.send(...range(first, last).map((lsn) => record(lsn, more))),
    /** `after` is how many records of the first partition come before it. */
    notify(notice, { after = 0, timeMs = Date.now() } = {}) {
      const placed = { lsn: Math.max(1, after), offsets: [after, 0, 0, 0], ...notice };
      return kit.feed.store.notices.append(0, [committed(placed, timeMs)]);
    },
    /** Changes the JSON of the gateway's replies on their way to the page. */
    amend(pattern, change) {
      const amended = async (route) => {
        const response = await route.fetch();
        await route.fulfill({ response, json: change(await response.json()) });
      };
      // The last request may outlive the page.
      return kit.page.route(pattern, (route) => amended(route).catch(() => {}));
    },
    /** Has the group "g" make a dead letter of each record, unless it is redriven. */
    async failingGroup({ error = "a bug", failsAgain = false } = {}) {
      const redrivenLsns = [];
      const onChange = ({ lsn }, { redriven }) =>
        redriven && !failsAgain ? redrivenLsns.push(lsn) : Promise.reject(new Error(error));
      const { config } = kit.feed;
      const listener = owned(await listen({ config, group: "g", attempts: 1, onChange, logger: memoryLogger() }));
      let sent = 0;
      async function addLetters(count, more) {
        await kit.write(sent + 1, sent + count, more);
        sent += count;
        await expect.poll(() => listener.status().deadLettered).toBe(sent);
      }
      return { addLetters, redrivenLsns };
    },
  };
  startForEachTest(kit);
  return kit;
}
