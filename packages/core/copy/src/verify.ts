/**
 * Has the copy compare its tables with a load, and waits for the verdict. Each document is compared at its own place
 * in the feed, so a write that is under way is no difference. Only if the copy has no member does `verify` become one.
 */

import type { OwnReport } from "@kova-feed/delivery";
import { groupReport, requireLoads } from "@kova-feed/group";
import { FeedError, isFeedError, type Problem } from "@kova-feed/protocol";
import {
  AbortScope,
  answerWithin,
  clock,
  messageOf,
  nearestName,
  problemOf,
  randomText,
  settlesWithin,
  sleep,
} from "@kova-feed/runtime";
import type { MemberOptions } from "./holder.ts";
import { FAILED, type Finding, findingOf, isOfWholeCopy } from "./last-verify.ts";
import { joinCopy, type Member } from "./member.ts";
import { digestOfPlan, groupOf } from "./plan.ts";
import { requireOwnFeed } from "./preview.ts";
import { errorOf, OF_SOME_TABLES } from "./problems.ts";
import type { SlipProblem } from "./slips.ts";
import { activeTables, type Request, type State } from "./state.ts";
import { readState } from "./stored-state.ts";
import { isRight, type TableVerdict, type Verdict } from "./verdicts.ts";
import { VerifyRegister } from "./verify-register.ts";

export interface Comparison {
  /** Mends the rows that it finds, and no others, in one transaction for each table. */
  repair?: boolean | undefined;
  /** Only these, each by the name of its table or its collection. */
  tables?: readonly string[] | undefined;
  onProgress?(progress: NonNullable<OwnReport["progress"]>): void;
}

export interface Verification {
  name: string;
  /** Whether every table was compared and found right, and no name in the config seems to be a slip. */
  right: boolean;
  /** Whether something was wrong, and all of it has been mended. */
  repaired: boolean;
  tables: TableVerdict[];
  /** The names in the config that match nothing. One with a `nearest` name is taken for a slip. */
  unmatched: SlipProblem[];
}

const LOOK_EVERY_MS = 250;
/** Longer than a takeover, a pause between two loads, or the wait for a request that was abandoned. */
const TROUBLE_FOR_MS = 20_000;
const TELL_OF_TROUBLE_AFTER_MS = 2_000;
const WITHDRAW_WITHIN_MS = 2_000;
const REMEMBER_WITHIN_MS = 10_000;
const UNANSWERED = {
  code: "BUSY",
  reason: "The running copy does not take up the request.",
  fix: "Restart `kova-feed copy`, with the same version as this command.",
};

export async function verify(options: MemberOptions & Comparison): Promise<Verification> {
  const { plan, store, destination, repair = false } = options;
  // An Iggy that is down from the start is not waited for.
  await requireLoads(store);
  const state = await followedState(options);
  const collections = options.tables?.map((name) => collectionNamed(name, state));
  await requireOwnFeed(plan, store, destination);
  const request = { id: randomText(12), repair, collections };
  try {
    const found = await compare(options, request);
    await remember(options, request, findingOf(found, repair));
    return found;
  } catch (error) {
    // Neither an interruption nor a config of other tables says anything about the running copy.
    if (!options.signal?.aborted && !isFeedError(error, "BAD_CONFIG")) await remember(options, request, FAILED);
    throw error;
  }
}

/** The verdict stands even if it cannot be stored. */
async function remember({ store, plan, logger }: MemberOptions, request: Request, finding: Finding): Promise<void> {
  if (!isOfWholeCopy(finding, request.collections)) return;
  const at = new Date(clock.wallTime()).toISOString();
  const storing = new VerifyRegister(store, groupOf(plan)).remember({ at, ...finding });
  await answerWithin(storing, REMEMBER_WITHIN_MS).catch((error) =>
    logger.warn({}, `This result was not stored, so \`kova-feed status\` does not show it. ${messageOf(error)}`),
  );
}

async function compare(options: MemberOptions & Comparison, request: Request): Promise<Verification> {
  const { plan, repair = false } = options;
  await using verifier = new Verifier(options);
  const { tables, unmatched } = await verifier.ask(request);
  await followedState(options);
  const isComplete = tables.every(({ unverified }) => !unverified) && unmatched.every(({ nearest }) => !nearest);
  const right = isComplete && tables.every(isRight);
  return { name: plan.name, right, repaired: repair && isComplete && !right, tables, unmatched };
}

/** A verdict on other tables or columns than the config's would mislead, and `verify` must not be the one to make them. */
async function followedState({ destination, plan }: MemberOptions): Promise<State> {
  const state = readState(await destination.readState());
  const copy = `The copy ${JSON.stringify(plan.name)}`;
  if (state.feed === "") throw new FeedError("NOT_FOUND", `${copy} has never run.`, "Start `kova-feed copy` first.");
  if (state.plan === digestOfPlan(plan)) return state;
  const fix = "Restart `kova-feed copy` with this config first.";
  throw new FeedError("BAD_CONFIG", `${copy} last ran with other tables or columns than this config has.`, fix);
}

function collectionNamed(name: string, state: State): string {
  const tables = activeTables(state);
  const found = tables.find(({ storedAs }) => storedAs === name) ?? tables.find(({ ns }) => ns === name);
  if (found) return found.ns;
  const names = tables.flatMap(({ ns, storedAs = ns }) => [storedAs, ns]);
  const nearest = nearestName(name, names);
  const fix = nearest ? `Did you mean ${JSON.stringify(nearest)}?` : "Name one of its tables or collections.";
  throw new FeedError("NOT_FOUND", `The copy has no table ${JSON.stringify(name)}.`, fix);
}

class Verifier implements AsyncDisposable {
  readonly #options: MemberOptions & Comparison;
  readonly #requests: VerifyRegister;
  readonly #scope: AbortScope;
  #joining: Promise<void> | undefined;
  #member: Member | undefined;
  #toldOf: string | undefined;

  constructor(options: MemberOptions & Comparison) {
    this.#options = options;
    this.#requests = new VerifyRegister(options.store, groupOf(options.plan));
    this.#scope = new AbortScope(options.signal);
  }

  /** Rejects with what has been wrong with the copy for too long. */
  async ask(request: Request): Promise<Verdict> {
    const { signal } = this.#scope;
    try {
      for (let wellAtMs = clock.now(); ; await sleep(LOOK_EVERY_MS, signal)) {
        signal.throwIfAborted();
        let problem: Problem | undefined;
        try {
          const verdict = await this.#requests.ask(request);
          if (verdict) return await this.#ofOwnTables(verdict);
          problem = await this.#lookAtCopy();
        } catch (error) {
          if (!isFeedError(error) || !error.retriable) throw error;
          problem = problemOf(error);
        }
        if (!problem) wellAtMs = clock.now();
        else this.#endure(problem, clock.now() - wellAtMs);
      }
    } finally {
      await settlesWithin(this.#requests.withdraw(request), WITHDRAW_WITHIN_MS);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#scope[Symbol.dispose]();
    await this.#joining;
  }

  /** The copy stores each request with the tables that it compares. */
  async #ofOwnTables(verdict: Verdict): Promise<Verdict> {
    const { plan, destination } = this.#options;
    if (readState(await destination.readState()).request?.id === verdict.id) return verdict;
    throw new FeedError(
      "BAD_CONFIG",
      `The running copy ${JSON.stringify(plan.name)} writes to another database or schema than this config has, so these tables get no changes.`,
      "Give one of the two copies another name, or stop the other.",
    );
  }

  #endure(problem: Problem, forMs: number): void {
    const { code, reason, fix } = problem;
    if (forMs >= TROUBLE_FOR_MS)
      throw errorOf({ code, reason: `The copy cannot be verified at present. ${reason}`, fix });
    if (forMs < TELL_OF_TROUBLE_AFTER_MS || code === this.#toldOf || problem === UNANSWERED) return;
    this.#toldOf = code;
    this.#options.logger.warn({ code }, `Waiting for the copy. ${reason} ${fix}`);
  }

  async #lookAtCopy(): Promise<Problem | undefined> {
    const { plan, store, onProgress } = this.#options;
    const report = await groupReport(store, groupOf(plan));
    if (report.progress) onProgress?.(report.progress);
    if (report.members.length === 0) this.#joining ??= this.#work().catch((error) => this.#scope.abort(error));
    const problem = this.#member?.status().problem ?? report.problem;
    // The last step of a large load is one long call.
    if (problem?.code === "SLOW_COMMIT") return undefined;
    if (problem && !OF_SOME_TABLES.includes(problem.code)) return problem;
    return report.progress ? undefined : UNANSWERED;
  }

  async #work(): Promise<void> {
    this.#options.logger.info({}, "No other process runs the copy, so this one brings it up to date meanwhile.");
    this.#member = await joinCopy({ ...this.#options, signal: this.#scope.signal });
    await this.#member.done;
  }
}
