import {
  type Condition,
  compileCondition,
  concerns,
  isGapOfOthers,
  namespacesIn,
  type Test,
} from "@kova-feed/condition";
import type { PlacedNotice, Problem } from "@kova-feed/protocol";
import { FeedError, type JsonObject, type Logger } from "@kova-feed/protocol";
import { dependenciesOf, isObject, loggerOf, type MessageLogger, refuseUnknownKeys } from "@kova-feed/runtime";
import type { Change } from "./change.ts";
import type { Hosting } from "./hosting.ts";
import type { Target } from "./serial/target.ts";
import type { GroupMeter } from "./signals/meter.ts";
import { Signals } from "./signals/signals.ts";

export interface Context {
  /** Aborts when the lease is lost, a stop times out or `timeoutMs` passes. The change may then be handled again. */
  signal: AbortSignal;
  /** 1 for the first call. The count survives a takeover. */
  attempt: number;
  /** True for a dead letter that is being handled again. Later changes to its document may have been handled already. */
  redriven?: boolean;
}

/** With `exactlyOnce`: the open transaction. Write through it, and leave its commit to Kova Feed. */
type WithTx<Tx> = [Tx] extends [undefined] ? unknown : { tx: Tx };

/** The options that `listen` and `watch` share. `Extra` is what each adds to a change's context. */
export interface DeliveryOptions<Image, Extra, Tx = undefined> {
  /** A condition, a list of them (any may hold), or a function. Default: everything. */
  when?: Condition | readonly Condition[] | ((change: Change<Image>) => boolean);
  onChange?(change: Change<Image>, context: Context & Extra & WithTx<Tx>): unknown;
  /** As many changes as are at hand, in order. `each` has what `onChange` would get beside each of them. */
  onBatch?(changes: Change<Image>[], context: Context & { each: Extra[] } & WithTx<Tx>): unknown;
  /** Default 100. With `exactlyOnce`, also how many calls of `onChange` may share one transaction. */
  batchSize?: number;
  /** A batch never holds only part of a transaction's wanted changes. One member at a time does all the work. */
  wholeTransactions?: boolean;
  /** With `wholeTransactions`: a larger transaction stops the work. Default 256 MB. */
  maxTransactionBytes?: number;
  /** Commits what a handler writes through `tx` once for each change, together with the group's checkpoint. */
  exactlyOnce?: Target<Tx>;
  /** Handlers at once; default 1. One document's changes never overlap. */
  concurrency?: number;
  /** Calls in all before a dead letter. Default Infinity: nothing is skipped, but the document waits until it succeeds. */
  attempts?: number;
  /** A call that takes longer has its `signal` aborted and counts as a failed attempt. Default: no limit. */
  timeoutMs?: number;
  /** Called in its place among a partition's changes, and retried until it succeeds. Without it a gap stops the work. */
  onNotice?(notice: PlacedNotice, context: Context & WithTx<Tx>): unknown;
  /** "matching" gives only gaps, and notices about what `when.ns` covers. Default "all". */
  notices?: "all" | "matching";
  /** Hand over to a waiting member this often. Default never. */
  switchAfterMs?: number;
  /** How long a dead member holds on; default 5,000. A pause longer than this also costs a live one its lease. */
  leaseMs?: number;
  /** How long a stop or handover waits for running handlers before it aborts their signal. Default 30,000. */
  stopTimeoutMs?: number;
  /** Aborting it stops the work, or a start that is still waiting for a server. */
  signal?: AbortSignal;
  /** pino, the console, or Nest's `Logger`. */
  logger?: Logger | MessageLogger;
}

export interface Decoding<Image> {
  /** Applied to each image before `when` as a function and the handler. If it throws, the change is dead-lettered. */
  decode(image: JsonObject): Image;
}

export type AnyOptions<Extra> = Omit<DeliveryOptions<unknown, Extra>, "exactlyOnce"> & {
  exactlyOnce?: Target<unknown>;
  group?: string;
} & Partial<Decoding<unknown>>;

/** The options, checked and with their defaults. */
export interface Policy<Extra>
  extends Pick<
    AnyOptions<Extra>,
    "onChange" | "onBatch" | "onNotice" | "decode" | "switchAfterMs" | "timeoutMs" | "exactlyOnce"
  > {
  test: Test;
  wantsNotice(notice: PlacedNotice): boolean;
  hosting: Hosting | undefined;
  /** `when` as text, by which members that differ in it are noticed. */
  whenText: string;
  /** What `when.ns` names. Undefined if `when` may match any collection. */
  collections: string[] | undefined;
  accepts: ((change: Change<unknown>) => boolean) | undefined;
  /** Fetches what a handler's context lacks, before each call. */
  prepare?: ((each: readonly Extra[], signal: AbortSignal) => Promise<void>) | undefined;
  /** For a program whose user has no handler and none of these options: puts the loop's problems in its own words. */
  reword?: ((problem: Problem) => Problem) | undefined;
  batchSize: number;
  wholeTransactions: boolean;
  maxTransactionBytes: number;
  concurrency: number;
  attempts: number;
  leaseMs: number;
  stopTimeoutMs: number;
  logger: Logger;
  signals: Signals;
}

const FUNCTIONS = ["onChange", "onBatch", "onNotice", "decode"] as const;
const KEYS = [
  ...FUNCTIONS,
  "when",
  "notices",
  "batchSize",
  "wholeTransactions",
  "maxTransactionBytes",
  "exactlyOnce",
  "concurrency",
  "attempts",
  "timeoutMs",
  "switchAfterMs",
  "leaseMs",
  "stopTimeoutMs",
  "signal",
  "logger",
];
/** A dead letter holds a whole transaction, and must fit in one string. */
const MOST_TRANSACTION_BYTES = 400 * 2 ** 20;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The order of keys is no difference. JSON alone would drop `undefined` and a RegExp, and throw on a bigint. */
function textOf(condition: unknown): string {
  return JSON.stringify([condition], (_, value) => {
    if (value === undefined || value instanceof RegExp || typeof value === "bigint")
      return [typeof value, String(value)];
    return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  });
}

export function wholeNumber(name: string, value: number, least: number, most: number): number {
  if (value >= least && value <= most && (Number.isInteger(value) || value === Infinity)) return value;
  throw new FeedError("BAD_OPTION", `${name} is not valid.`, `It must be a whole number from ${least} to ${most}.`);
}

function checkModes<Extra>({ wholeTransactions = false, exactlyOnce, concurrency = 1 }: AnyOptions<Extra>): void {
  if (typeof wholeTransactions !== "boolean") {
    throw new FeedError("BAD_OPTION", "wholeTransactions is not valid.", "It must be true or false.");
  }
  if (wholeTransactions && concurrency > 1) {
    const fix = "Leave concurrency out, and raise batchSize instead.";
    throw new FeedError("BAD_OPTION", "wholeTransactions handles one batch at a time, in order.", fix);
  }
  if (
    exactlyOnce !== undefined &&
    (typeof exactlyOnce?.read !== "function" || typeof exactlyOnce.commit !== "function")
  ) {
    const fix = "Pass inPostgres(pool), inMongo(db), or an object of your own with read and commit.";
    throw new FeedError("BAD_OPTION", "exactlyOnce is not a target.", fix);
  }
}

export function policyOf<Extra>(options: AnyOptions<Extra>, ownKeys: readonly string[]): Policy<Extra> {
  refuseUnknownKeys(options, [...KEYS, ...ownKeys], "the options", "BAD_OPTION");
  const { when, onChange, onBatch, onNotice, decode, switchAfterMs = Infinity, timeoutMs = Infinity } = options;
  const wrong = FUNCTIONS.find((name) => options[name] !== undefined && typeof options[name] !== "function");
  if (wrong) throw new FeedError("BAD_OPTION", `${wrong} is not a function.`, "Pass one, or leave it out.");
  if (!onChange === !onBatch)
    throw new FeedError("BAD_OPTION", "There must be exactly one handler.", "Give onChange or onBatch.");
  const { wholeTransactions = false, maxTransactionBytes = 256 * 2 ** 20, exactlyOnce } = options;
  checkModes(options);
  const { notices = "all" } = options;
  if (notices !== "all" && notices !== "matching")
    throw new FeedError("BAD_OPTION", "notices is not valid.", 'It must be "all" or "matching".');
  const { hosting, meter } = dependenciesOf<{ hosting?: Hosting; meter?: GroupMeter }>(options, {});
  const test = hosting?.test ?? compileCondition(typeof when === "function" ? undefined : when);
  const collections = namespacesIn(when);
  const noticed = notices === "matching" ? collections : undefined;
  return {
    test,
    hosting,
    wantsNotice: (notice) => (notice.kind === "gap" ? !isGapOfOthers(notice, collections) : concerns(notice, noticed)),
    wholeTransactions,
    maxTransactionBytes: wholeNumber("maxTransactionBytes", maxTransactionBytes, 1, MOST_TRANSACTION_BYTES),
    exactlyOnce,
    onChange,
    onBatch,
    onNotice,
    decode,
    whenText: typeof when === "function" ? String(when) : textOf(when),
    collections,
    accepts: typeof when === "function" ? when : undefined,
    batchSize: onBatch || exactlyOnce ? wholeNumber("batchSize", options.batchSize ?? 100, 1, 10_000) : 1,
    concurrency: wholeNumber("concurrency", options.concurrency ?? 1, 1, 1_000),
    attempts: wholeNumber("attempts", options.attempts ?? Infinity, 1, Infinity),
    switchAfterMs: switchAfterMs === Infinity ? undefined : wholeNumber("switchAfterMs", switchAfterMs, 1, 2 ** 50),
    timeoutMs: timeoutMs === Infinity ? undefined : wholeNumber("timeoutMs", timeoutMs, 1, LONGEST_TIMER_MS),
    leaseMs: wholeNumber("leaseMs", options.leaseMs ?? 5_000, 200, LONGEST_TIMER_MS),
    stopTimeoutMs: wholeNumber("stopTimeoutMs", options.stopTimeoutMs ?? 30_000, 0, LONGEST_TIMER_MS),
    logger: loggerOf(options.logger),
    signals: new Signals(options.group ?? "", meter),
  };
}
