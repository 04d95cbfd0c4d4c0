// One member of a group, as a process that can be killed. It journals what it does to a file.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import type { Change, Context } from "@kova-feed/delivery";
import { listen } from "@kova-feed/listener";
import type { PlacedNotice } from "@kova-feed/protocol";
import { nowMs, tokenOf } from "@kova-feed/testkit";
import { watch } from "@kova-feed/watcher";
import { MongoClient } from "mongodb";
import type { JournalLine, MemberPlan } from "./members.ts";

const { kind, name, journal, config, mongoUri, redisUrl, partitions, leaseMs }: MemberPlan = JSON.parse(
  process.argv[2] ?? "",
);
const note = (line: JournalLine) => appendFileSync(journal, `${JSON.stringify(line)}\n`);
const tenures = new Map<AbortSignal, string>();

function tenureOf(signal: AbortSignal): string {
  if (!tenures.has(signal)) {
    const tenure = `${name}/${tenures.size}`;
    tenures.set(signal, tenure);
    signal.addEventListener("abort", () => /given up/.test(signal.reason.message) && note({ released: tenure }));
  }
  return tenures.get(signal) as string;
}

/** The documented partition for a listener. MongoDB's hash cannot be worked out here, so a watcher's is the document. */
function laneOf({ ns, id, key }: Change): string {
  if (kind === "watch" && partitions > 1) return key;
  return String(crc32(`"ns":${JSON.stringify(ns)},"id":${JSON.stringify(id)}`) % partitions);
}

async function onChange(change: Change, { signal }: Context): Promise<void> {
  const [beganMs, tenure] = [nowMs(), tenureOf(signal)];
  await sleep(1);
  const { key, lsn } = change;
  note({
    handled: {
      token: tokenOf(change),
      key,
      lsn,
      lane: laneOf(change),
      member: name,
      tenure,
      beganMs,
      endedMs: nowMs(),
    },
  });
}

function onNotice({ kind, reason, message, partition }: PlacedNotice): void {
  if (kind === "gap") note({ gap: { reason, message, partition, atMs: nowMs() } });
}

const common = { group: "checker", leaseMs, concurrency: 8, onChange, onNotice };
const running = await (kind === "listen"
  ? listen({ ...common, config, when: { ns: "check.numbers" } })
  : watch({
      ...common,
      partitions,
      redis: redisUrl,
      collection: new MongoClient(mongoUri).db("check").collection("numbers"),
    }));
process.once("SIGTERM", () => running.stop());

let reported: string | undefined;
setInterval(() => {
  const holding = running.status().partitions;
  if (String(holding) !== reported) note({ holding });
  reported = String(holding);
}, 20);

await running.done;
process.exit();
