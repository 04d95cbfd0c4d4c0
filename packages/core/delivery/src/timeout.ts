import { AbortScope, clock, unlessAborted } from "@kova-feed/runtime";

/** Gives the call a signal that also aborts after `timeoutMs`, and then rejects without waiting for it any longer. */
export async function callWithin(
  timeoutMs: number,
  signal: AbortSignal,
  call: (signal: AbortSignal) => unknown,
): Promise<void> {
  const overdue = new AbortController();
  const scope = new AbortScope(signal, overdue.signal);
  const timer = clock.after(timeoutMs, () => overdue.abort(new Error(`It took longer than timeoutMs (${timeoutMs}).`)));
  try {
    await unlessAborted(Promise.resolve(call(scope.signal)), overdue.signal);
  } finally {
    timer.cancel();
    scope.detach();
  }
}
