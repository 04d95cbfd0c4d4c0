// Faults that take data away, or make it seem gone.

import { setTimeout as sleep } from "node:timers/promises";
import {
  adminCommand,
  DENIAL,
  FOREIGN_REPLIES,
  nowMs,
  type OwnReply,
  overTcp,
  pick,
  purgeTopic,
  STUCK_LIMIT_MS,
  seededRandom,
  tokenOf,
  until,
} from "@kova-feed/testkit";
import type { Rig } from "./rig.ts";
import type { Fault } from "./strike.ts";

const pollsRecords = (line: string) => /^GET \S+\/topics\/changes\/messages(\?|\/deferred)/.test(line);

/** Over TCP there are no requests to answer, so connections are refused instead. */
async function impersonate({ proxy }: Rig, forMs: number, answer: (line: string) => OwnReply | undefined) {
  const [before, atMs] = [proxy.interrupted, nowMs()];
  if (overTcp()) proxy.break("refuse");
  else proxy.impersonate(answer);
  await sleep(forMs);
  proxy.heal();
  return { atMs, hit: proxy.interrupted > before };
}

/** Waits until a gap has reached every partition of these groups. The rules judge one that never does. */
async function gapsSince({ groups, partitions }: Rig, kinds: ("listen" | "watch")[], sinceMs: number): Promise<void> {
  for (const group of kinds.map((kind) => groups[kind])) {
    const told = () => new Set(group.history.gaps.flatMap(({ atMs, partition }) => (atMs > sinceMs ? partition : [])));
    await group.until(`${group.history.name} has its gaps`, () => told().size === partitions).catch(() => {});
  }
}

async function termOf({ mongo }: Rig): Promise<number> {
  return until("the term is known", async () => {
    return Number((await adminCommand((await mongo.primary()).uri, { replSetGetStatus: 1 })).term);
  });
}

async function onEveryMember({ mongo }: Rig, how: "backUp" | "restore"): Promise<void> {
  await Promise.all(mongo.members.map(({ server }) => server.kill()));
  await Promise.all(mongo.members.map(({ server }) => server[how]()));
}

export const DATA_FAULTS: Record<string, Fault> = {
  "foreign replies": (rig, random) => {
    // Its own sequence, since the number of requests is not decided by the seed.
    const dice = seededRandom(random());
    return impersonate(rig, 500 + random() * 2_500, () => (dice() < 0.3 ? pick(dice, FOREIGN_REPLIES) : undefined));
  },

  "deny every topic for a moment": (rig) =>
    impersonate(rig, 500, (line) => (line.includes("/topics/") ? DENIAL : undefined)),

  "fail only the polls of records": (rig) =>
    impersonate(rig, STUCK_LIMIT_MS + 3_000, (line) => (pollsRecords(line) ? { status: 502 } : undefined)),

  "purge the topic": async (rig) => {
    const { proxy, store, iggy } = rig;
    const { atMs: fromMs } = await impersonate(rig, 700, (line) => (pollsRecords(line) ? { status: 502 } : undefined));
    // Nothing may land between the archive and the purge, or the history would not know of it.
    proxy.break("refuse");
    const ends = async () => JSON.stringify((await store.records.info())?.partitions);
    await until("the topic stands still", async () => (await ends()) === (await sleep(400).then(ends)));
    const purged = new Set((await rig.archive()).map(({ record }) => tokenOf(record)));
    await purgeTopic(iggy, store.records);
    proxy.heal();
    await gapsSince(rig, ["listen"], fromMs);
    await rig.flowing();
    // The relay's own gap may come after the reader's.
    await until("the relay has reported it", async () => {
      const last = await store.notices.log(0).last();
      return last && last.stamp > Date.now() - (nowMs() - fromMs);
    }).catch(() => {});
    await rig.flowing();
    rig.losses.push({ kind: "purge", fromMs, untilMs: nowMs(), purged });
    return { atMs: fromMs, hit: [...purged].some((token) => !rig.groups.listen.handled.has(token)) };
  },

  "restore Iggy": async (rig) => {
    const fromMs = nowMs();
    await rig.iggy.server.backUp();
    await rig.flowing();
    await rig.flowing();
    const atMs = nowMs();
    await rig.iggy.server.restore();
    await rig.flowing();
    rig.losses.push({ kind: "restore of Iggy", fromMs, untilMs: nowMs() });
    return { atMs, hit: "publishing" };
  },

  "restore MongoDB": async (rig) => {
    const fromMs = nowMs();
    rig.workload.turnOver();
    await onEveryMember(rig, "backUp");
    await rig.flowing();
    const [term, atMs] = [await termOf(rig), nowMs()];
    const written = rig.workload.latest?.tokens ?? [];
    await onEveryMember(rig, "restore");
    // A driver shuns a primary whose term is below one that it has seen.
    while ((await termOf(rig)) < term) {
      await adminCommand((await rig.mongo.primary()).uri, { replSetStepDown: 1, force: true }).catch(() => {});
    }
    await gapsSince(rig, ["listen", "watch"], atMs);
    rig.workload.turnOver();
    await rig.flowing();
    rig.losses.push({ kind: "restore of MongoDB", fromMs, untilMs: nowMs() });
    const stored = new Set((await rig.collection.find().toArray()).map(({ _id, n }) => `${_id}#${n}`));
    return { atMs, hit: written.some((token) => !stored.has(token)) };
  },
};
