// The rules about gaps and health, and what a reported loss excuses from the other rules.
import type { GroupHistory, History, Loss } from "./history.ts";
import { tokenOf } from "./history.ts";

/** The longest that `status` may stay healthy while a write waits and its partition handles nothing. */
export const STUCK_LIMIT_MS = 15_000;

/** The gap that a loss may cause, and for whom. A relay repairs a restore of Iggy, so that causes none. */
const GAPS: Record<Loss["kind"], { reason: string; groups: string[] } | undefined> = {
  purge: { reason: "wiped", groups: ["listen"] },
  "restore of Iggy": undefined,
  "restore of MongoDB": { reason: "history_lost", groups: ["listen", "watch"] },
};

export const isDuring = ({ fromMs, untilMs }: Loss, atMs: number): boolean => atMs >= fromMs && atMs <= untilMs;

function explains(loss: Loss, { name }: GroupHistory, { reason, atMs }: GroupHistory["gaps"][number]): boolean {
  const { groups = [], reason: caused } = GAPS[loss.kind] ?? {};
  return groups.includes(name) && caused === reason && isDuring(loss, atMs);
}

const documentOf = (token: string) => token.slice(0, token.lastIndexOf("#"));

/** The history without the documents that were written around a restore of MongoDB. Its gap stands for them. */
export function withoutVoided(history: History): History {
  const restores = history.losses.filter(({ kind }) => kind === "restore of MongoDB");
  const voided = new Set(
    history.operations
      .filter(({ beganMs, endedMs }) => restores.some(({ fromMs, untilMs }) => endedMs >= fromMs && beganMs <= untilMs))
      .flatMap(({ tokens }) => tokens.map(documentOf)),
  );
  const stands = (token: string) => !voided.has(documentOf(token));
  return {
    ...history,
    operations: history.operations.map((operation) => ({ ...operation, tokens: operation.tokens.filter(stands) })),
    topic: history.topic.filter(({ record }) => stands(tokenOf(record))),
    collection: history.collection.filter(({ _id }) => !voided.has(String(_id))),
    groups: history.groups.map((group) => ({
      ...group,
      handlings: group.handlings.filter(({ token }) => stands(token)),
    })),
  };
}

/** The spans in which every answer of `status` was "healthy". */
function healthySpans({ health }: History): { fromMs: number; untilMs: number }[] {
  const spans: { fromMs: number; untilMs: number }[] = [];
  for (const [index, { atMs, healthy }] of health.entries()) {
    const open = health[index - 1]?.healthy ? spans.at(-1) : undefined;
    if (healthy && open) open.untilMs = atMs;
    else if (healthy) spans.push({ fromMs: atMs, untilMs: atMs });
  }
  return spans;
}

export const LOSS_RULES = {
  *"every gap has a cause"({ groups, losses, notices }: History) {
    for (const group of groups) {
      for (const gap of group.gaps) {
        if (!losses.some((loss) => explains(loss, group, gap))) yield `${group.name}: ${JSON.stringify(gap)}`;
      }
    }
    for (const notice of notices) {
      const hasCause = losses.some(({ kind }) => notice.kind === "gap" && GAPS[kind]?.reason === notice.reason);
      if (!hasCause) yield JSON.stringify(notice);
    }
  },

  *"every loss is reported on every partition"({ groups, losses, partitions }: History) {
    for (const loss of losses) {
      for (const group of groups.filter(({ name }) => GAPS[loss.kind]?.groups.includes(name))) {
        const told = new Set(group.gaps.filter((gap) => explains(loss, group, gap)).map(({ partition }) => partition));
        if (told.size < partitions) yield `${group.name} heard of a ${loss.kind} on ${told.size} partition(s)`;
      }
    }
  },

  // `status` knows the relays and the groups on Iggy, and no watcher.
  *"status is not healthy while work is stuck"(history: History) {
    const spans = healthySpans(history);
    const committedMs = new Map(
      history.operations.flatMap(({ tokens, endedMs }) => tokens.map((token) => [token, endedMs])),
    );
    const handlings = history.groups.filter(({ name }) => name !== "watch").flatMap((group) => group.handlings);
    const lastMs = new Map<string, number>();
    for (const { token, lane, beganMs } of handlings.toSorted((a, b) => a.beganMs - b.beganMs)) {
      const stuckFromMs = Math.max(lastMs.get(lane) ?? 0, committedMs.get(token) ?? beganMs);
      lastMs.set(lane, beganMs);
      if (beganMs - stuckFromMs <= STUCK_LIMIT_MS) continue;
      const hiddenMs = Math.max(
        0,
        ...spans.map((span) => Math.min(span.untilMs, beganMs) - Math.max(span.fromMs, stuckFromMs)),
      );
      if (hiddenMs > STUCK_LIMIT_MS) yield `${token} waited ${Math.round(hiddenMs)} ms under a healthy status`;
    }
  },
};
