// Programs in other languages. Each is cut off, and resumes with nothing lost or repeated.
import { listen } from "@kova-feed/listener";
import { Child, freePort, memoryLogger, onPath, rawFeed, scratchDirectory, startIggy, until } from "@kova-feed/testkit";
import { chromium } from "playwright-core";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { kovaFeed } from "../src/command.ts";
import { blocksIn } from "./docs.ts";
import { owned } from "./kit.ts";

const token = "s3cret";
let [iggy, feed, url, gateway] = [];
beforeAll(async () => {
  iggy = await startIggy();
  return () => iggy[Symbol.asyncDispose]();
});
beforeEach(async () => {
  feed = owned(await rawFeed(iggy));
  url = `http://127.0.0.1:${await freePort()}`;
  await serve();
});

async function serve() {
  gateway = owned(kovaFeed({ ...feed.config, http: { address: new URL(url).host, token } }, "serve"));
  await gateway.prints("Serving on");
}

const record = (lsn, more) => ({
  op: "update",
  ns: "shop.orders",
  id: `o${lsn}`,
  before: { qty: 0, sku: "a" },
  after: { qty: lsn, sku: "a" },
  lsn,
  ...more,
});
const send = (...lsns) =>
  feed.send(...lsns.map((lsn) => ({ payload: Buffer.from(JSON.stringify(record(lsn))), header: `1 ra 1 ${lsn} 0 0` })));
const needs = (program, skip) => onPath(program) ?? skip(`${program} is not installed`);

test("curl resumes from Last-Event-ID", async ({ skip }) => {
  const program = needs("curl", skip);
  const curl = (...more) =>
    owned(
      new Child(
        ["-sN", "--noproxy", "*", "-H", `Authorization: Bearer ${token}`, ...more, `${url}/v1/events?from=start`],
        { program },
      ),
    );
  const values = ({ lines }, field) =>
    lines.flatMap((line) => (line.startsWith(field) ? line.slice(field.length) : []));
  await send(1, 2);
  const first = curl();
  await until("two have come", () => values(first, "data: ").length === 2);
  await first.kill();
  await send(2, 3);
  const second = curl("-H", `Last-Event-ID: ${values(first, "id: ").at(-1)}`);
  await until("another has come", () => values(second, "data: ").length > 0);
  expect([first, second].flatMap((each) => values(each, "data: ").map(JSON.parse))).toEqual(
    [1, 2, 3].map((lsn) => record(lsn)),
  );
  expect(await gateway.stop()).toBe(0);
});

test("the Python script in the docs outlasts the gateway's death and its own", async ({ skip }) => {
  using directory = scratchDirectory();
  const options = {
    program: needs("python3", skip),
    cwd: directory.path,
    env: { FEED_URL: url, FEED_TOKEN: token, no_proxy: "*" },
  };
  const python = () => owned(new Child(["-u", "-c", blocksIn("docs/http.md", "python")[0]], options));
  await send(1);
  const first = python();
  await first.prints("o1");
  await gateway.kill();
  await send(1, 2);
  await serve();
  await first.prints("o2");
  const metrics = async () => (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text();
  await expect
    .poll(metrics, { message: "it has saved its cursor and asked again" })
    .toContain("kova_feed_gateway_clients 1");
  await first.kill();
  await send(3);
  const second = python();
  await second.prints("o3");
  expect([...first.lines, ...second.lines]).toEqual([1, 2, 3].map((lsn) => `update shop.orders o${lsn}`));
});

test("the page logs in, marks what changed, resumes by itself, filters, and keeps stored text as text", async ({
  skip,
}) => {
  const executablePath = onPath("google-chrome") ?? needs("chromium", skip);
  const markup = "<img src=x onerror=alert(1)>";
  const onChange = ({ id }) => (id === markup ? Promise.reject(new Error(markup)) : undefined);
  owned(await listen({ config: feed.config, group: markup, attempts: 1, onChange, logger: memoryLogger() }));
  const page = await owned(await chromium.launch({ executablePath })).newPage();
  page.setDefaultTimeout(60_000);
  const texts = (selector) => page.locator(selector).allTextContents();
  async function submit(label, text) {
    await page.getByLabel(label).fill(text);
    await page.keyboard.press("Enter");
  }
  await page.goto(url);
  await submit("Token", "wrong");
  await page.getByText("not accepted").waitFor();
  await submit("Token", token);
  await page.getByText("live", { exact: true }).waitFor();

  await send(1);
  await expect.poll(() => texts("mark")).toEqual(["qty: 0 → 1"]);
  await gateway.kill();
  await send(1, 2);
  await serve();
  await expect.poll(() => texts("mark")).toEqual(["qty: 0 → 2", "qty: 0 → 1"]);

  await submit("Filter", '{"opp": 1}');
  await page.getByText('Did you mean "op"?').waitFor();
  await submit("Filter", "other.*");
  await expect.poll(() => texts("#changes li, #connection")).toEqual(["live"]);
  await feed.send(record(3), record(4, { ns: `other.${markup}`, id: markup, before: {}, after: { [markup]: markup } }));
  await expect.poll(() => texts("mark")).toEqual([`${markup}: (absent) → "${markup}"`]);
  await expect.poll(() => texts("#dead-letters .problem")).toEqual([markup]);
  expect([await page.locator("img").count(), await page.locator("#groups polyline").count()]).toEqual([0, 1]);
});
