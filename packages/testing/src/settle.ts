// Waits until the publishers have sent every write so far, and then until the listeners have handled what the topic holds.

import { endsOf, feedStatus, isPast, whatHoldsUp } from "@kova-feed/group";
import { type HookTerm, readHookTerms, type Store } from "@kova-feed/log";
import type { Relay } from "@kova-feed/mongo";
import { FeedError } from "@kova-feed/protocol";
import { clock, type LocalWork, processName, sleep } from "@kova-feed/runtime";

interface SettleOptions {
  store: Store;
  relay: Relay | undefined;
  local: ReadonlySet<LocalWork>;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Gives what is still waited for, if anything is. */
type Look = () => Promise<string | undefined>;

const LOOK_EVERY_MS = 15;

export async function settle({ store, relay, local, timeoutMs, signal }: SettleOptions): Promise<void> {
  const deadlineMs = clock.now() + timeoutMs;
  const until = async (look: Look) => {
    for (;;) {
      signal.throwIfAborted();
      const awaited = await look();
      if (awaited === undefined) return;
      if (clock.now() >= deadlineMs) {
        const reason = `The test feed has not settled in ${timeoutMs} ms. ${awaited}`;
        throw new FeedError("BUSY", reason, "Mend that, or pass a larger timeoutMs.");
      }
      await sleep(LOOK_EVERY_MS, signal);
    }
  };
  signal.throwIfAborted();
  if (relay) await until(await lookAtRelay(relay));
  for (const work of local) {
    if (work.kind !== "hook") continue;
    await until(async () => ((await work.flush(deadlineMs - clock.now())) ? undefined : "A hook has unsent writes."));
  }
  await until(lookAtOtherHooks(store));
  await requirePublished(store);
  const ends = await endsOf(store);
  for (const work of local) {
    if (work.kind !== "listener") continue;
    const isThrough = async () => !local.has(work) || isPast(await work.checkpoints(), ends);
    await until(async () => ((await isThrough()) ? undefined : "A listener with no group is not through."));
  }
  for (const group of await store.list("group")) {
    const hasMember = () => [...local].some((work) => work.kind === "member" && work.group === group);
    await until(() => whatHoldsUp(store, group, ends, hasMember()));
  }
}

/** Such a group hears nothing, and a test that expects nothing of it would pass. */
async function requirePublished(store: Store): Promise<void> {
  const { problem } = (await feedStatus(store)).groups.find((each) => each.problem?.code === "NOT_PUBLISHED") ?? {};
  if (problem) throw new FeedError("BAD_CONFIG", problem.reason, "Correct the listener's when.ns, or relay.include.");
}

async function lookAtRelay(relay: Relay): Promise<Look> {
  if (relay.status().state === "failed") await relay.done;
  const hasPassed = await relay.barrier();
  return async () => {
    const { state, problem } = relay.status();
    if (state === "failed") await relay.done;
    return hasPassed() ? undefined : `The relay has not published every write. ${problem?.reason ?? ""}`.trim();
  };
}

/** A hook in another process reports its queue with each renewal. The first one that is seen may have been under way already. */
function lookAtOtherHooks(store: Store): Look {
  const beats = new Map<string, Set<string>>();
  const isDrained = ({ id, beat, queued }: HookTerm) => {
    const seen = (beats.get(id) ?? new Set()).add(beat);
    beats.set(id, seen);
    return seen.size > 2 && queued === 0;
  };
  return async () => {
    const others = (await readHookTerms(store.hookTerms())).filter(({ name }) => name !== processName);
    const [behind] = others.filter((term) => !isDrained(term));
    return behind && `The hook in ${behind.name} has unsent writes, or has died.`;
  };
}
