import { Redaction } from "@kova-feed/codec";
import { readLease } from "@kova-feed/lease";
import {
  amendLoadRequests,
  type BackfillProgress,
  changeLoadRequests,
  type LoadRequest,
  loadFailure,
  loadsIn,
  REPLACED,
  readHookTerms,
  readLoadRequests,
  type Store,
  withRequest,
} from "@kova-feed/log";
import { FeedError, type FeedSection, isNamespacePattern, type Logger } from "@kova-feed/protocol";
import { clock, OutageTracker, randomText, sleep } from "@kova-feed/runtime";
import { loadAtPublishers, requireLoads, START_A_PUBLISHER } from "../load-publishers.ts";

export interface BackfillOrder {
  ns: string;
  /** Documents a second. */
  rate?: number | undefined;
  /** Needed when several relays publish to the topic. */
  relay?: string | undefined;
  /** Gives up this collection's backfill, if one is under way, instead of following it. */
  restart?: boolean | undefined;
  /** The relay must remove at least these. */
  redact: FeedSection["redact"];
  logger: Logger;
  signal: AbortSignal;
}

const LOOK_EVERY_MS = 250;
const SILENT_AFTER_MS = 10_000;
const NO_RELAY = { reason: "No relay is running.", fix: "The backfill goes on when one starts." };

type Progress = Pick<BackfillProgress, "state" | "published" | "estimated">;

/** Leaves a request for the publisher, or finds the same one under way, and follows it to its end. */
export async function* requestBackfill(store: Store, order: BackfillOrder): AsyncGenerator<Progress> {
  const { ns, rate, restart, logger, signal } = order;
  if (!isNamespacePattern(ns) || ns.endsWith(".*")) {
    throw new FeedError("BAD_OPTION", `${JSON.stringify(ns)} is not one collection.`, 'Write it like "db.orders".');
  }
  const relay = await relayNameIn(store, order.relay);
  const register = store.loadRequests();
  const hidden = new Redaction(order.redact).hiddenIn(ns) ?? [];
  const isSame = (each: LoadRequest) => each.relay === relay && isBackfillOf(ns, each);
  if (restart) await amendLoadRequests(register, isSame, { done: true, problem: REPLACED });
  const fresh: LoadRequest = { id: randomText(16), kind: "backfill", patterns: [ns], relay };
  let request = fresh;
  await changeLoadRequests(register, (requests) => {
    const joined = requests.find(isSame) ?? fresh;
    request = { ...joined, rate, redact: [...new Set([...(joined.redact ?? []), ...hidden])] };
    return withRequest(requests, request);
  });

  const isOwn = ({ id }: { id: string }) => id === request.id;
  const look = async (): Promise<Progress | undefined> => {
    // A request that Iggy has lost is left again.
    const requests = await changeLoadRequests(register, (all) =>
      all.some(isOwn) ? undefined : withRequest(all, request),
    );
    const { done, problem, published = 0 } = requests.find(isOwn) as LoadRequest;
    if (problem) throw new FeedError("BACKFILL_FAILED", problem.reason, problem.fix);
    if (done) return { state: "done", published, estimated: published };
    const { progress, obstacle } = await (relay
      ? loadAtRelay(store, relay, request.id)
      : loadAtPublishers(store, request.id));
    if (obstacle) throw new FeedError("BUSY", obstacle.reason, obstacle.fix);
    return progress && { state: "running", published: progress.published, estimated: progress.estimated };
  };

  const outages = new OutageTracker(logger, "The backfill goes on.");
  if (request.id !== fresh.id) {
    const fact = "This backfill is under way already, and does not repeat the documents that it has published.";
    logger.warn({}, `${fact} After a gap, or for a reader that began since, use --restart.`);
  }
  for (; !signal.aborted; await sleep(LOOK_EVERY_MS, signal)) {
    const progress = await outages.retry(look, signal);
    if (progress) yield progress;
    if (progress?.state === "done") return;
  }
}

export async function cancelBackfill(store: Store, ns: string): Promise<void> {
  const register = store.loadRequests();
  if (!(await readLoadRequests(register)).some((each) => isBackfillOf(ns, each)))
    throw new FeedError("NOT_FOUND", `No backfill of ${ns} is under way.`, "Check the name.");
  const problem = loadFailure("The backfill was cancelled.");
  await amendLoadRequests(register, (each) => isBackfillOf(ns, each), { done: true, problem });
}

function isBackfillOf(ns: string, { kind, patterns, done }: LoadRequest): boolean {
  return kind === "backfill" && patterns[0] === ns && !done;
}

async function loadAtRelay(store: Store, relay: string, id: string) {
  const { value, writtenAtMs = 0 } = await readLease(store.relay(relay).lease);
  const obstacle = clock.wallTime() - writtenAtMs > SILENT_AFTER_MS ? NO_RELAY : value?.report?.problem;
  return { progress: value && loadsIn(value.checkpoint).find((load) => load.id === id), obstacle };
}

/** Undefined where a commit hook is to serve it. */
async function relayNameIn(store: Store, wanted: string | undefined): Promise<string | undefined> {
  const names = await store.list("relay");
  if (names.length === 0 && wanted === undefined && (await readHookTerms(store.hookTerms())).length > 0) {
    await requireLoads(store);
    return undefined;
  }
  const [only] = wanted === undefined ? names : names.filter((name) => name === wanted);
  if (only !== undefined && (wanted !== undefined || names.length === 1)) return only;
  throw names.length === 0
    ? new FeedError("NOT_FOUND", "Nothing publishes to this topic.", START_A_PUBLISHER)
    : new FeedError("BAD_OPTION", `This topic's relays are ${names.join(", ")}.`, "Name one with --relay.");
}
