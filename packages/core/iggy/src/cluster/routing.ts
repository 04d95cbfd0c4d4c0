/**
 * The two ways to put one request to several addresses. A write goes to one after another, until one takes it. A read goes
 * to all that are up: any node's copy of a partition can lag, and Iggy does not say whose does not.
 */

import { setMaxListeners } from "node:events";
import { type CallOptions, DEFAULT_TIMEOUT_MS } from "@kova-feed/log";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import { clock, WaitList } from "@kova-feed/runtime";
import { isNotLeader, refusalIn, unreachable } from "../refusals.ts";
import type { Node } from "./node.ts";

export interface Answer<T> {
  node: Node;
  value: T;
}

/** A node that takes this much longer than the others counts as down, until it does answer. */
const GRACE_MS = 300;
/** A write is given up no sooner than this, since a node that is only busy counts as down for a moment too. */
const LEAST_WAIT_FOR_WRITE_MS = 1_500;

export const majorityOf = (count: number): number => (count >> 1) + 1;

const isMissing = (error: unknown) => isFeedError(error, "NOT_FOUND");

/**
 * `nodes` may name one address several times, since a load balancer passes each try to another node. If they `areAlike`,
 * as ways into one place are, one that denies a topic speaks for all.
 */
export async function firstToAccept<T>(
  nodes: readonly Node[],
  call: (node: Node) => Promise<T>,
  { signal, timeoutMs = DEFAULT_TIMEOUT_MS, areAlike }: CallOptions & { areAlike?: boolean } = {},
): Promise<Answer<T>> {
  const deadlineMs = clock.now() + timeoutMs;
  const errors = new Map<Node, FeedError>();
  for (const node of nodes) {
    if (errors.has(node) && !isNotLeader(errors.get(node))) continue;
    try {
      const asking = node.ask(() => call(node), signal);
      return { node, value: await (areAlike === false ? unlessSilent(node, asking) : asking) };
    } catch (error) {
      if (!isFeedError(error) || !(error.retriable || isMissing(error))) throw error;
      errors.set(node, error);
      if (signal?.aborted || clock.now() >= deadlineMs) break;
    }
  }
  const all = [...errors.values()];
  const isAbsent = all.filter(isMissing).length > (areAlike ? 0 : all.length / 2);
  const error = all.find(isNotLeader) ?? all.find((each) => isMissing(each) === isAbsent);
  throw error && isNotLeader(error) ? noLeader(error) : error;
}

function noLeader({ cause }: FeedError): FeedError {
  const fix =
    "It goes on once a leader is elected. A new topic may need the node with replica id 0. Can every node be reached?";
  return new FeedError("UNREACHABLE", "No node of Iggy that answers is the leader at present.", fix, { cause });
}

/** A frozen leader would hold a write for its whole timeout, long after the others have elected a new one. */
function unlessSilent<T>(node: Node, asking: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const look = () => {
      if (node.up) timer = clock.after(GRACE_MS, look);
      else reject(unreachable(node.url.host, "it has stopped answering"));
    };
    let timer = clock.after(LEAST_WAIT_FOR_WRITE_MS, look);
    asking.then(resolve, reject).finally(() => timer.cancel());
  });
}

export interface ReadPlan<T> extends CallOptions {
  /** Asked alone at first, for `waitMs` and a little longer. */
  first?: Node | undefined;
  waitMs?: number | undefined;
  /** Whether an answer will do however far its node is behind. */
  isEnough?(value: T): boolean;
}

/** One answer that is enough, or those of a majority and of every other node that is up. Rejects if all deny the topic. */
export async function fromAll<T>(
  nodes: readonly Node[],
  call: (node: Node) => Promise<T>,
  { first, waitMs = 0, isEnough, signal }: ReadPlan<T> = {},
): Promise<Answer<T>[]> {
  const [answers, errors]: [Answer<T>[], unknown[]] = [[], []];
  const [asked, pending, changed] = [new Set<Node>(), new Set<Node>(), new WaitList()];
  const majority = majorityOf(nodes.length);
  // Each node's request follows it, and one that is late outlives this call.
  if (signal) setMaxListeners(0, signal);
  const ask = (node: Node) => {
    asked.add(node);
    pending.add(node);
    void node
      .ask(() => call(node), signal)
      .then(
        (value) => answers.push({ node, value }),
        (error) => errors.push(error),
      )
      .finally(() => {
        pending.delete(node);
        changed.wake();
      });
  };
  const enough = () => answers.find(({ value }) => isEnough?.(value));
  const tooLarge = () => errors.find((error) => isFeedError(error, "TOO_LARGE"));
  const heard = () => answers.length + errors.filter(isMissing).length;
  const until = async (holds: () => boolean, limitMs?: number) => {
    const deadlineMs = clock.now() + (limitMs ?? Infinity);
    while (!enough() && !tooLarge() && pending.size > 0 && !holds() && deadlineMs - clock.now() >= 1) {
      await changed.wait(undefined, limitMs && deadlineMs - clock.now());
    }
  };
  const askAll = async (wanted: (node: Node) => boolean, limitMs?: number) => {
    if (!enough() && !tooLarge()) for (const node of nodes) if (!asked.has(node) && wanted(node)) ask(node);
    await until(() => heard() >= majority || heard() + pending.size < majority, limitMs);
  };
  if (first?.up) ask(first);
  await until(() => false, waitMs + GRACE_MS);
  // Not until a silent node times out: the wait for one that is down would come on top of that.
  await askAll((node) => node.up || node.isDue, GRACE_MS);
  if (heard() < majority) await askAll(() => true);
  await until(() => ![...pending].some(({ up }) => up), GRACE_MS);
  const best = enough();
  if (best) return [best];
  if (tooLarge()) throw tooLarge();
  for (const node of pending) node.mark(false);
  const failures = errors.filter((error) => !isMissing(error));
  if (heard() < majority) throw noMajority(nodes, heard(), failures);
  if (answers.length === 0) throw errors.find(isMissing);
  return [...answers];
}

function noMajority(nodes: readonly Node[], heard: number, errors: readonly unknown[]): unknown {
  // 0.10 relays a poll to the partition's leader, so a node that is well refuses it while there is none.
  const refusals = errors.filter((error) => refusalIn(error) !== undefined) as FeedError[];
  const [refusal] = refusals;
  if (refusal && heard + refusals.length >= majorityOf(nodes.length)) {
    return isNotLeader(refusal) ? noLeader(refusal) : refusal;
  }
  const passing = errors.find((error) => isFeedError(error) && error.retriable) as FeedError | undefined;
  if (!passing) return errors[0];
  const reason = `Fewer than ${majorityOf(nodes.length)} of Iggy's ${nodes.length} nodes answer. ${passing.reason}`;
  return new FeedError("UNREACHABLE", reason, "Bring its nodes back.");
}
