import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { GroupAdmin, groupReports } from "@kova-feed/group";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { gatewayKit, headed, record } from "./gateway-kit.ts";

const kit = gatewayKit();
const secret = `whsec_${btoa("twenty-four bytes or more")}`;

/** Answers with each of `answers` in turn, and then with 204. */
async function receiver(...answers) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const json = await text(request);
    calls.push({
      url,
      headers,
      json,
      id: headers["webhook-id"],
      body: new Webhook(secret).verify(json, headers),
      atMs: performance.now(),
    });
    const answer = answers.shift() ?? [204];
    if (answer !== "never") response.writeHead(answer[0], answer[1]).end(answer[2]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { calls, webhook: { name: "hook", secret, url: `http://127.0.0.1:${server.address().port}/s3cret` } };
}

test("two gateways post each matching record and each notice once, signed", async () => {
  const { calls, webhook } = await receiver();
  for (const _ of [1, 2]) await kit.serve({ webhook: [{ ...webhook, when: { op: "update" } }] });
  const notice = { kind: "drop", lsn: 1, offsets: [1] };
  await kit.feed.store.notices.append(0, [headed(notice)]);
  await kit.feed.send(record(1), record(2, { op: "delete" }), record(3));
  await expect.poll(() => calls.map(({ body }) => body)).toEqual([record(1), { ...notice, partition: 0 }, record(3)]);
  expect(new Set(calls.map(({ id }) => id)).size).toBe(3);
});

test("a retry keeps its id, honours Retry-After, follows no redirect, and does not wait for ever", async () => {
  const { calls, webhook } = await receiver([429, { "retry-after": "1" }], [307, { location: "/elsewhere" }], "never");
  await kit.serve({ webhook: [webhook] });
  await kit.feed.send(record(1));
  await expect.poll(() => calls).toHaveLength(4);
  expect(new Set(calls.map(({ id, url }) => id + url)).size).toBe(1);
  expect(calls[1].atMs - calls[0].atMs).toBeGreaterThan(990);
  expect(kit.logger.lines.join()).not.toContain("s3cret");
});

test("out of attempts, a record is a dead letter of the webhook's group", async () => {
  const gateway = await kit.serve({ webhook: [{ ...(await receiver([500], [500])).webhook, attempts: 1 }] });
  await kit.feed.send(record(1), { ...record(2), after: { pad: "x".repeat(2_000) } });
  const letters = async () => (await (await gateway.get("/v1/dead-letters", { group: "webhook-hook" })).json()).items;
  await expect.poll(letters).toEqual([
    {
      group: "webhook-hook",
      id: expect.stringMatching(/^0-0-\w{4}$/),
      partition: 0,
      offset: 0,
      ns: "db.c",
      key: "1",
      records: 1,
      reason: "handler",
      error: "The receiver answered 500.",
      attempts: 1,
      failedAt: expect.stringMatching(/Z$/),
      redriving: false,
      payload: JSON.stringify(record(1)),
      encoding: "json",
      truncated: false,
    },
    expect.objectContaining({ offset: 1, truncated: true }),
  ]);
});

const lsnsIn = (calls) => calls.map(({ body }) => body.kind ?? body.lsn);
const admin = () => GroupAdmin.open(kit.feed.store, "webhook-hook", kit.logger);
const notify = (notice) => kit.feed.store.notices.append(0, [headed({ offsets: [0], ...notice })]);

test("another collection's notice is kept from the partner, and one that it refuses obeys attempts", async () => {
  const { calls, webhook } = await receiver([400], [400]);
  await kit.serve({ webhook: [{ ...webhook, when: { ns: "db.c" }, notices: "matching", attempts: 2 }] });
  await notify({ kind: "drop", ns: "db.secret", lsn: 1 });
  await notify({ kind: "rename", ns: "db.c", to: "db.d", lsn: 2 });
  await kit.feed.send(record(3));
  await expect.poll(() => lsnsIn(calls)).toEqual(["rename", "rename", 3]);
  expect(kit.logger.lines.join()).toContain("Webhook hook: A rename notice was given up on");
});

test("a gap is retried beyond attempts", async () => {
  const { calls, webhook } = await receiver([400], [400]);
  await kit.serve({ webhook: [{ ...webhook, attempts: 1, give_up_on: [400] }] });
  await notify({ kind: "gap", lsn: 1 });
  await kit.feed.send(record(2));
  await expect.poll(() => lsnsIn(calls)).toEqual(["gap", "gap", "gap", 2]);
});

test('with notices = "none" a gap stops the webhook until a seek, and the gateway goes on', async () => {
  const { calls, webhook } = await receiver();
  const gateway = await kit.serve({ webhook: [{ ...webhook, notices: "none" }] });
  await notify({ kind: "drop", ns: "db.c", lsn: 1 });
  await notify({ kind: "gap", lsn: 2, offsets: [1] });
  await kit.feed.send(record(1), record(3));
  await expect.poll(async () => (await groupReports(kit.feed.store))[0].problem?.reason).toContain("stops at a gap");
  await (await admin()).seek("now");
  await kit.feed.send(record(4));
  await expect.poll(() => lsnsIn(calls)).toEqual([1, 4]);
  expect((await gateway.get("/healthz")).status).toBe(200);
});

test("with concurrency a slow request holds up only its own document", async () => {
  const { calls, webhook } = await receiver("never");
  await kit.serve({ webhook: [{ ...webhook, concurrency: 4, timeout: "3s" }] });
  await kit.feed.send(record(1));
  await expect.poll(() => calls).toHaveLength(1);
  await kit.feed.send(record(2, { id: 1 }), record(3));
  await expect.poll(() => lsnsIn(calls)).toEqual([1, 3, 1, 2]);
});

test("it starts from history, signs with each secret, sends headers, and lets no header's value out", async () => {
  vi.stubEnv("PARTNER_TOKEN", "Bearer t0psecret\n");
  onTestFinished(vi.unstubAllEnvs);
  const { calls, webhook } = await receiver([400, {}, `bad token t0psecret ${"x".repeat(99_000)}`]);
  const newer = `whsec_${btoa("another of twenty-four bytes")}`;
  const headers = { Authorization: { env: "PARTNER_TOKEN" }, "x-team": "shop" };
  await kit.feed.send(record(1), record(2));
  await kit.serve({ webhook: [{ ...webhook, headers, secret: [newer, secret], from: "start", give_up_on: [400] }] });
  await expect.poll(() => lsnsIn(calls)).toEqual([1, 2]);
  expect(calls[1].headers).toMatchObject({ authorization: "Bearer t0psecret", "x-team": "shop" });
  expect(new Webhook(newer).verify(JSON.stringify(record(2)), calls[1].headers)).toEqual(record(2));
  const { value: letter } = await (await admin()).deadLetters().next();
  expect(letter).toMatchObject({
    attempts: 1,
    error: expect.stringMatching(/^The receiver answered 400. It said: bad token \*\*\* x{186}$/),
  });
  expect(kit.logger.lines.join()).not.toContain("t0psecret");
  await (await admin()).redrive();
  await expect.poll(() => calls[2]?.headers["kova-redriven"]).toBe("true");
});

test.each([
  [{ headers: { "webhook-id": "x" } }, "cannot be set"],
  [{ headers: { a: { env: "NO_SUCH_VARIABLE" } } }, "the variable NO_SUCH_VARIABLE"],
  [{ headers: { a: "b\nc" } }, "line break"],
  [{ from: "soon" }, "no place to start"],
  [{ timeout: "0s" }, "timeout is not valid"],
  [{ give_up_on: [200] }, "from 300 to 599"],
])("%j is refused", async (more, hint) => {
  await expect(kit.serve({ webhook: [{ name: "hook", secret, url: "http://127.0.0.1:1", ...more }] })).rejects.toThrow(
    hint,
  );
});

test("retry_for gives up after its time, however many attempts that takes", async () => {
  const { calls, webhook } = await receiver(...Array(20).fill([503]));
  await kit.serve({ webhook: [{ ...webhook, retry_for: "1s" }] });
  await kit.feed.send(record(1));
  await expect.poll(() => groupReports(kit.feed.store)).toMatchObject([{ deadLetters: 1 }]);
  expect(calls.at(-1).atMs - calls[0].atMs).toBeGreaterThan(500);
});

test("a 410 pauses the webhook, uses up no attempt, and it resumes where it was", async () => {
  const { calls, webhook } = await receiver([410]);
  await kit.serve({ webhook: [{ ...webhook, attempts: 1 }] });
  await kit.feed.send(record(1), record(2));
  const paused = { state: "paused", deadLetters: 0, problem: { reason: expect.stringContaining("answered 410") } };
  await expect.poll(() => groupReports(kit.feed.store)).toMatchObject([paused]);
  await (await admin()).resume();
  await expect.poll(() => lsnsIn(calls)).toEqual([1, 1, 2]);
});

test("a record has no context, also when it is redriven, and is otherwise the same text", async () => {
  const { calls, webhook } = await receiver([400]);
  const start = '{"op":"insert","ns":"db.c","id":1,"before":{},"after":{"b":1.0,"2":"\\"}","context":{"x":[]}},';
  await kit.serve({ webhook: [{ ...webhook, attempts: 1, when: { context: { actor: "ada" } } }] });
  await kit.feed.store.records.append(0, [{ payload: Buffer.from(`${start}"context":{"actor":"ada"},"lsn":1}`) }]);
  await expect.poll(() => groupReports(kit.feed.store)).toMatchObject([{ deadLetters: 1 }]);
  await (await admin()).redrive();
  await expect.poll(() => calls).toHaveLength(2);
  expect(calls.map(({ json }) => json)).toEqual([`${start}"lsn":1}`, `${start}"lsn":1}`]);
});

test("with fields, both images hold only those and _id, and when still sees everything", async () => {
  const { calls, webhook } = await receiver();
  const fields = ["status", "address.city", "lines.qty"];
  await kit.serve({ webhook: [{ ...webhook, fields, when: { after: { margin: 9 } } }] });
  const after = {
    _id: 2,
    status: "paid",
    margin: 9,
    address: { city: "Oslo", street: "A" },
    lines: [{ qty: 1, cost: 5 }],
  };
  await kit.feed.send(record(1), record(2, { before: { _id: 2, margin: 1 }, after, context: { actor: "ada" } }));
  const sent = { _id: 2, status: "paid", address: { city: "Oslo" }, lines: [{ qty: 1 }] };
  await expect.poll(() => calls.map(({ body }) => body)).toEqual([record(2, { before: { _id: 2 }, after: sent })]);
});

test("of two gateways that differ in fields only one sends, and status is not healthy", async () => {
  const { webhook } = await receiver();
  for (const fields of [["status"], ["status", "card"]]) await kit.serve({ webhook: [{ ...webhook, fields }] });
  await expect.poll(() => groupReports(kit.feed.store)).toMatchObject([{ problem: { code: "CONDITIONS_DIFFER" } }]);
});

test('with context = true and notices = "all" the receiver gets both whole', async () => {
  const { calls, webhook } = await receiver();
  await kit.serve({ webhook: [{ ...webhook, when: { ns: "db.c" }, context: true, notices: "all" }] });
  const notice = { kind: "rename", ns: "db.other", to: "db.third", lsn: 1, offsets: [0] };
  const annotated = record(2, { context: { actor: "ada" } });
  await notify(notice);
  await kit.feed.send(annotated);
  await expect.poll(() => calls.map(({ body }) => body)).toEqual([{ ...notice, partition: 0 }, annotated]);
});

test("by default no notice tells the receiver of another collection, and the log has the whole gap", async () => {
  const { calls, webhook } = await receiver();
  await kit.serve({ webhook: [{ ...webhook, when: { ns: "db.c" } }] });
  const message = "A write to db.layoffs was not published.";
  const notices = [
    { kind: "drop", ns: "db.layoffs" },
    { kind: "drop", ns: "layoffs" },
    { kind: "images_off", ns: "db.layoffs" },
    { kind: "backfill_start", ns: "db.layoffs" },
    { kind: "rename", ns: "db.c", to: "db.layoffs", replaced: true },
    { kind: "rename", ns: "db.layoffs", to: "db.c", replaced: true },
    { kind: "gap", ns: "db.layoffs", reason: "unencodable", message },
    { kind: "gap", ns: "db.c", reason: "overflow", message, fromLsn: 2, count: 70, later: "db.layoffs" },
    { kind: "drop", ns: "db" },
  ];
  for (const [index, notice] of notices.entries()) await notify({ ...notice, lsn: index + 1 });
  await kit.feed.send(record(10));
  await expect.poll(() => lsnsIn(calls)).toContain(10);
  const gap = { kind: "gap", message: "Changes may be missing. Tell the sender.", partition: 0 };
  expect(calls.map(({ body }) => body)).toEqual([
    { kind: "rename", ns: "db.c", lsn: 5, partition: 0 },
    { kind: "rename", to: "db.c", replaced: true, lsn: 6, partition: 0 },
    { ...gap, reason: "unencodable", lsn: 7 },
    { ...gap, ns: "db.c", reason: "overflow", fromLsn: 2, lsn: 8 },
    { kind: "drop", ns: "db", lsn: 9, partition: 0 },
    record(10),
  ]);
  expect(kit.logger.lines.join()).toContain(message);
});

test("a break in publishing reaches the receiver only if it concerns when.ns", async () => {
  const { calls, webhook } = await receiver();
  await kit.serve({ webhook: [{ ...webhook, when: { ns: "db.c" } }] });
  for (const [index, ns] of ["db.layoffs", "other.*", "db.*", "db.c"].entries())
    await notify({ kind: "gap", reason: "unpublished", ns, lsn: index + 1 });
  await expect.poll(() => calls.at(-1)?.body.lsn).toBe(4);
  expect(calls.map(({ body }) => body.ns)).toEqual(["db.*", "db.c"]);
});

test("a gap's id does not depend on a name that is withheld", async () => {
  const { calls, webhook } = await receiver();
  await kit.serve({ webhook: [{ ...webhook, when: { ns: "db.c" } }] });
  const gapIn = (ns) => ({ kind: "gap", ns, lsn: 1, offsets: [0], reason: "unencodable", message: `${ns} lacks one.` });
  await kit.feed.store.notices.append(0, [headed(gapIn("db.layoffs"), 1), headed(gapIn("db.raises"), 2)]);
  await expect.poll(() => calls).toHaveLength(2);
  expect(calls[1].id).toBe(calls[0].id);
});

test("a secret of the URL that the receiver quotes reaches neither the log, status nor the dead letter", async () => {
  const quote = [500, {}, "No route for ?sig=k7%2Fq9 with the password hunter2"];
  const { webhook } = await receiver(quote.with(1, { "retry-after": "3600" }), quote);
  const url = `${webhook.url.replace("//", "//ada:hunter2@")}?sig=k7%2Fq9`;
  const masked = "No route for ?sig=*** with the password ***";
  const retrying = await kit.serve({ webhook: [{ ...webhook, url }] });
  await kit.feed.send(record(1));
  await expect.poll(async () => (await groupReports(kit.feed.store))[0].problem?.reason).toContain("No route");
  expect((await groupReports(kit.feed.store))[0].problem.reason).toContain(masked);
  await retrying.stop();
  await kit.serve({ webhook: [{ ...webhook, url, attempts: 1 }] });
  await expect.poll(async () => (await (await admin()).deadLetters().next()).value?.error).toContain(masked);
  expect(kit.logger.lines.join()).not.toMatch(/hunter2|k7.{1,3}q9/);
});
