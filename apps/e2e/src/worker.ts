// One worker of an HTTP group, as a process that can be killed. It journals what it does to a file.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { FeedRecord, PlacedNotice } from "@kova-feed/protocol";
import { nowMs, tokenOf } from "@kova-feed/testkit";
import type { JournalLine, MemberPlan } from "./members.ts";

const { name, journal, config, leaseMs }: MemberPlan = JSON.parse(process.argv[2] ?? "");
const note = (line: JournalLine) => appendFileSync(journal, `${JSON.stringify(line)}\n`);

async function post(action: string, body: object): Promise<Response> {
  const url = `http://${config.http?.address}/v1/groups/checker/${action}`;
  const headers = { "content-type": "application/json" };
  const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (reply.ok || reply.status === 409) return reply;
  if (reply.status !== 503) {
    console.error(await reply.text());
    process.exit(1);
  }
  throw new Error("The gateway cannot reach Iggy.");
}

async function work(wait: number): Promise<void> {
  const reply = await post("pull", { when: { ns: "check.numbers" }, limit: 20, wait, ackWithin: leaseMs / 1000 });
  const { items, batch } = (await reply.json()) as { items: (FeedRecord | PlacedNotice)[]; batch: string | null };
  for (const item of items) {
    const beganMs = nowMs();
    if ("op" in item) {
      await sleep(1);
      // A worker knows nothing of the gateway's leases, so each batch counts as a tenure of its own.
      const [key, tenure] = [String(item.id), `${name}/${batch}`];
      note({
        handled: {
          token: tokenOf(item),
          key,
          lsn: item.lsn,
          lane: key,
          member: name,
          tenure,
          beganMs,
          endedMs: nowMs(),
        },
      });
    } else if (item.kind === "gap") note({ gap: { reason: item.reason, partition: item.partition, atMs: beganMs } });
  }
  if (batch) await post("ack", { batch });
}

for (let hasJoined = false; ; ) {
  try {
    await work(hasJoined ? 5 : 0);
    if (!hasJoined) note({ holding: [] });
    hasJoined = true;
  } catch {
    await sleep(200);
  }
}
