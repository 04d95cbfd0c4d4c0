// Programs in other languages. Each is cut off, and resumes with nothing lost or repeated.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listen } from "@kova-feed/listener";
import { Child, freePort, memoryLogger, onPath, rawFeed, scratchDirectory, startIggy, until } from "@kova-feed/testkit";
import { blocksIn, ROOT } from "@kova-feed/testkit/docs";
import { finished, kovaFeed, owned } from "@kova-feed/testkit/kit";
import { beforeAll, beforeEach, expect, test } from "vitest";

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
  const python = () => owned(new Child(["-u", "-c", blocksIn("docs/guides/http-clients.md", "python")[0]], options));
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

test("three Python workers share a group, and nothing is lost when one is killed with a batch in hand", async ({
  skip,
}) => {
  const env = { FEED_URL: url, FEED_TOKEN: token, ACK_WITHIN: "1", no_proxy: "*" };
  const source = readFileSync(join(ROOT, "examples/worker.py"), "utf8");
  const worker = (code) => owned(new Child(["-c", code], { program: needs("python3", skip), env }));
  const doomed = worker(source.replace("flush=True)", "flush=True); time.sleep(600)"));
  const lsns = Array.from({ length: 300 }, (_, index) => index + 1);
  await send(...lsns);
  await doomed.prints("update o1");
  const others = [worker(source), worker(source)];
  await doomed.kill();
  const handled = () => [...new Set(others.flatMap(({ lines }) => lines))].sort();
  await expect.poll(handled).toEqual(lsns.map((lsn) => `update o${lsn}`).sort());
});

test("the receiver in the partner's page accepts a test request, unless another secret signed it", async ({ skip }) => {
  const [secret, other] = ["the first", "the second"].map((word) => `whsec_${btoa(`${word} of twenty-four bytes`)}`);
  const env = { WEBHOOK_SECRET: secret, PORT: String(await freePort()) };
  const receiver = owned(
    new Child(["-c", blocksIn("docs/guides/receiving-webhooks.md", "python")[0]], {
      program: needs("python3", skip),
      env,
    }),
  );
  const tried = (secrets) =>
    finished(
      { webhook: [{ name: "p", url: `http://127.0.0.1:${env.PORT}`, secret: secrets }] },
      "webhooks",
      "test",
      "p",
    );
  await expect.poll(() => tried([other, secret])).toMatchObject({ code: 0, stdout: "The receiver answered 204.\n" });
  expect(await tried(other)).toMatchObject({ code: 1, stdout: "The receiver answered 401.\n" });
  await receiver.prints("kova_feed.test");
});

test("the runbook's commands run in their order", async () => {
  const handled = [];
  const onChange = ({ lsn }, { redriven }) => (redriven ? handled.push(lsn) : Promise.reject(new Error("a bug")));
  const listener = owned(
    await listen({ config: feed.config, group: "shipping", attempts: 1, onChange, logger: memoryLogger() }),
  );
  await feed.send(...[1, 2, 3, 4].map((lsn) => record(lsn, { id: lsn % 2 ? "674a1c" : { n: lsn } })));
  await until("all have failed", () => listener.status().deadLettered === 4);
  const printed = {};
  const ids = (await finished(feed.config, "dead-letters", "--json")).lines.map((line) => JSON.parse(line).id);
  const lines = readFileSync(join(ROOT, "docs/guides/dead-letters.md"), "utf8").match(/(?<=^ +kova-feed ).*/gm);
  for (const line of lines) {
    const args = line
      .replace(/0-1234\S+/, ids[0])
      .replace(/0-1235.*/, `${ids[1]} ${ids[2]}`)
      .split(" ");
    const { code, stdout, stderr } = await finished(feed.config, ...args);
    expect(code, stderr).toBe(0);
    printed[args[0] === "tail" ? "tail" : args[1]] = stdout;
  }
  await expect.poll(() => handled).toEqual([1, 4]);
  expect(printed.shipping).toMatch(/^shipping {2}0-0-\w{4} /);
  expect(printed.show).toMatch(/a bug\n {4}at onChange.*"lsn":1/s);
  const time = expect.stringMatching(/Z$/);
  expect(printed.tail.trim().split("\n").map(JSON.parse)).toMatchObject([
    { lsn: 1, time },
    { lsn: 3, time },
  ]);
  const tail = async (...args) => (await finished(feed.config, "tail", ...args)).lines.length;
  expect([await tail("--id", '{ "n": 2 }', "--from", "10m", "--until", "now"), await tail("--until", "1h")]).toEqual([
    1, 0,
  ]);
});
