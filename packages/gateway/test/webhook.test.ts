import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { gatewayKit, headed, record } from "./gateway-kit.ts";

const kit = gatewayKit();
const secret = `whsec_${btoa("twenty-four bytes or more")}`;

/** Answers with each of `answers` in turn, and then with 204. */
async function receiver(...answers) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    calls.push({
      url,
      id: headers["webhook-id"],
      body: new Webhook(secret).verify(await text(request), headers),
      atMs: performance.now(),
    });
    const answer = answers.shift() ?? [204];
    if (answer !== "never") response.writeHead(...answer).end();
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
      partition: 0,
      offset: 0,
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
