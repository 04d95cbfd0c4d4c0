// Two workers of one HTTP group, which parse each batch and acknowledge it.

import { finish, job, startMeter } from "./meter.ts";

const { config, events: expected } = job;
const post = (action: string, body: object) =>
  fetch(`http://${config.http?.address}/v1/groups/g${process.pid}/${action}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

let events = 0;
async function work(wait: number): Promise<void> {
  const reply = await post("pull", { from: "start", limit: 500, wait });
  const { items, batch } = (await reply.json()) as { items: unknown[]; batch: string | null };
  if (batch && (await post("ack", { batch })).ok) events += items.length;
}

// As for a listener, the clock starts once the group is joined.
await work(0);
const read = startMeter();
const worker = async () => {
  while (events < expected) await work(5);
  finish(read(events));
};
await Promise.all([worker(), worker()]);
