import { RULES_APPLY_WITHIN_MS } from "@kova-feed/log";
import type { FeedRecord, FeedSection } from "@kova-feed/protocol";
import { LATER_NS, NS, SAVINGS_NS, SECRET } from "../servers/oplog.ts";
import type { World } from "../world.ts";

/** A redaction rule that only some publishers have in their config, and what the feed then promises. */
export class Secrecy {
  /** For publishers that start from now on. */
  redact: FeedSection["redact"];
  readonly #world: World;
  #storedAtMs: number | undefined;

  constructor(world: World) {
    this.#world = world;
  }

  toggle(): void {
    const savings = this.#world.mongo.oplog.hasSavings && { [SAVINGS_NS]: [SECRET], [LATER_NS]: [SECRET] };
    this.redact = this.redact ? undefined : { [NS]: [SECRET], ...savings };
  }

  /** Call once a publisher that was started with these rules has certainly reached Iggy. */
  stored(redact: FeedSection["redact"]): void {
    if (redact) this.#storedAtMs ??= this.#world.scheduler.nowMs;
  }

  /** The records that hold the secret, though they were written well after the feed had the rule. */
  *leaksIn(records: readonly FeedRecord[]): Generator<string> {
    const { workload, losses, settledTimesMs } = this.#world;
    const storedAtMs = this.#storedAtMs ?? Infinity;
    const firstLsnAfter = (atMs: number) =>
      workload.operations.find(({ beganMs, lsn }) => lsn > 0 && beganMs > atMs)?.lsn ?? Infinity;
    // Iggy may lose the rule at a time when no publisher that knows it is running.
    const mayBeLostAtMs = Math.min(
      ...losses
        .filter(({ kind, untilMs }) => /of Iggy/.test(kind) && untilMs >= storedAtMs)
        .map(({ fromMs }) => fromMs),
    );
    const settledBeforeLossMs =
      mayBeLostAtMs === Infinity ? Infinity : (settledTimesMs.findLast((atMs) => atMs <= mayBeLostAtMs) ?? 0);
    const lastSafe = workload.operations.findLast(({ beganMs, lsn }) => lsn > 0 && beganMs < settledBeforeLossMs);
    const fromLsn = firstLsnAfter(storedAtMs + RULES_APPLY_WITHIN_MS);
    for (const { id, lsn, before, after } of records) {
      const isCovered = lsn >= fromLsn && lsn <= (lastSafe?.lsn ?? 0);
      if (isCovered && (before?.[SECRET] ?? after?.[SECRET])) yield `${id} at ${lsn}`;
    }
  }
}

export function withoutSecret(record: FeedRecord): FeedRecord {
  const without = (image: FeedRecord["after"]) => {
    const { [SECRET]: _, ...rest } = image ?? {};
    return image && rest;
  };
  return { ...record, before: without(record.before), after: without(record.after) };
}
