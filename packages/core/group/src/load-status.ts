// Asking for a load, waiting for it, and what has become of it.

import {
  amendLoadRequests,
  changeLoadRequests,
  type LoadRequest,
  readLoadRequests,
  type Store,
  WITHDRAWN,
  withRequest,
} from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { type OutageTracker, randomText, settlesWithin, sleep } from "@kova-feed/runtime";
import { LoadRefusal, loadAtPublishers } from "./load-publishers.ts";

export interface LoadStatus {
  /** `reading`: the publisher has published it all, and the group is not through it yet. */
  state: "waiting" | "loading" | "reading";
  /** While loading: the collection, how many of its documents are published, and about how many it has. */
  ns?: string | undefined;
  published?: number;
  estimated?: number;
}

type Order = Pick<LoadRequest, "id" | "group" | "patterns" | "form" | "isListed">;

export const ASK_FOR_LOAD_EVERY_MS = 1_000;
/** The publisher ends a load whose waiters have been silent four times as long. */
const BEAT_EVERY_ASKS = 10;
const MAX_WAITERS = 200;
const WITHDRAW_WITHIN_MS = 1_000;

/** Asks for a group's first load. Does nothing if it has been asked for already. */
export async function requestLoad(store: Store, order: Order): Promise<void> {
  await changeLoadRequests(store.loadRequests(), (requests) =>
    requests.some(({ id }) => id === order.id) ? undefined : withRequest(requests, order),
  );
}

/** Ends their loads, also those that have begun. */
export function withdrawLoads(store: Store, isWithdrawn: (request: LoadRequest) => boolean): Promise<void> {
  return amendLoadRequests(store.loadRequests(), isWithdrawn, { done: true, problem: WITHDRAWN });
}

/**
 * Resolves once the publisher has published it all, and rejects with the cause if the load fails. Calls of one group with one
 * id share a load while it lasts. The last of them to be aborted withdraws it.
 *
 * `leaving` is for a lease's holder whose successor asks with the same id. Once it has aborted, the load is left to run. If
 * that load has been published meanwhile, the successor shares its result.
 */
export async function followLoad(
  store: Store,
  order: Order,
  { outages, signal, leaving }: { outages: OutageTracker; signal: AbortSignal; leaving?: AbortSignal | undefined },
): Promise<void> {
  const register = store.loadRequests();
  const waiter = randomText(9);
  try {
    for (let asks = 1; ; asks++) {
      const beats = asks % BEAT_EVERY_ASKS === 0;
      const asking = { waiter, beats, sharesResult: leaving !== undefined };
      const ask = () => changeLoadRequests(register, (requests) => withWaiter(requests, order, asking));
      const { id, done, problem, refused } = awaitedBy(waiter, await outages.retry(ask, signal)) as LoadRequest;
      if (problem && (refused || !done)) throw new LoadRefusal(problem);
      if (problem) throw new FeedError("BACKFILL_FAILED", `The load failed. ${problem.reason}`, problem.fix);
      if (done) return outages.cleared(order);
      const { obstacle } = await outages.retry(() => loadStatus(store, id), signal);
      if (obstacle instanceof LoadRefusal) throw obstacle;
      if (obstacle) outages.failed(obstacle, order);
      else outages.cleared(order);
      await sleep(ASK_FOR_LOAD_EVERY_MS, signal);
      signal.throwIfAborted();
    }
  } catch (error) {
    outages.forget(order);
    const withdrawing = changeLoadRequests(register, (requests) => withoutWaiter(requests, waiter, leaving?.aborted));
    await settlesWithin(withdrawing, WITHDRAW_WITHIN_MS);
    throw error;
  }
}

function awaitedBy(waiter: string, requests: LoadRequest[]): LoadRequest | undefined {
  return requests.find(({ waiters }) => waiters?.includes(waiter));
}

function withWaiter(
  requests: LoadRequest[],
  { id: name, group, patterns, form, isListed }: Order,
  { waiter, beats, sharesResult }: { waiter: string; beats: boolean; sharesResult: boolean },
): LoadRequest[] | undefined {
  const own = awaitedBy(waiter, requests);
  if (own) return beats && !own.done ? withRequest(requests, { ...own, beat: (own.beat ?? 0) + 1 }) : undefined;
  const shared = requests.find(
    (each) =>
      (!each.done || (sharesResult && !each.problem)) &&
      (each.name ?? each.id) === name &&
      each.group === group &&
      patterns.every((pattern) => each.patterns.includes(pattern)),
  );
  const request = shared ?? { id: waiter, kind: "followed", name, group, patterns, form, isListed };
  const waiters = [...(request.waiters ?? []), waiter].slice(-MAX_WAITERS);
  return withRequest(requests, { ...request, waiters, beat: (request.beat ?? 0) + 1 });
}

function withoutWaiter(requests: LoadRequest[], waiter: string, isHandedOver = false): LoadRequest[] | undefined {
  const own = awaitedBy(waiter, requests);
  if (!own || own.done) return undefined;
  const waiters = own.waiters?.filter((each) => each !== waiter) ?? [];
  const goesOn = waiters.length > 0 || isHandedOver;
  return withRequest(requests, goesOn ? { ...own, waiters } : { ...own, done: true, problem: WITHDRAWN });
}

/** `obstacle` says why no publisher can get on with it. */
export async function loadStatus(store: Store, id: string): Promise<LoadStatus & { obstacle?: FeedError | undefined }> {
  const request = (await readLoadRequests(store.loadRequests())).find((each) => each.id === id);
  if (request?.done) return { state: "reading" };
  const { progress, obstacle } = await loadAtPublishers(store, id);
  if (!progress)
    return { state: "waiting", obstacle: obstacle ?? (request?.problem && new LoadRefusal(request.problem)) };
  const { ns, published, estimated } = progress;
  return { state: "loading", ns, published, estimated, obstacle };
}
