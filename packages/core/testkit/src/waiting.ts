import { setTimeout as sleep } from "node:timers/promises";

/** Asks until the answer is truthy. A check that throws counts as "not yet". */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 90_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadlineMs = performance.now() + timeoutMs;
  for (let cause: unknown; ; await sleep(20)) {
    try {
      const answer = await check();
      if (answer) return answer as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    if (performance.now() > deadlineMs) throw new Error(`Waited ${timeoutMs} ms in vain until ${what}.`, { cause });
  }
}
