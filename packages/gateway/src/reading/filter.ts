import {
  compileCondition,
  concerns,
  gapOf,
  isGapOfOthers,
  mayMatch,
  namespacesIn,
  parseWhen,
  RecordKeys,
  type Rule,
  type Scope,
  shareOfNotice,
  shareOfRecord,
  type Test,
} from "@kova-feed/condition";
import { isForSnapshots, type RecordItem } from "@kova-feed/log";
import type { FeedRecord, Notice } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";
import type { ReadingQuery } from "../schemas.ts";
import type { Interest } from "./audience.ts";
import type { Step } from "./way.ts";

// Costs are characters gone over, at worst.
const LOOK_COST = 10;
const ITEM_COST = 200;
const COSTLY_FROM_PASSES = 8;

/** A record or a notice, as a client is given it. */
export interface Given {
  kind: "record" | "notice";
  json: string;
  /** When it was committed. */
  timeMs?: number | undefined;
}

const NONE: readonly Given[] = [];

export function keysOf(step: Step, record: FeedRecord): RecordKeys {
  step.keys ??= new RecordKeys(record);
  return step.keys;
}

const givenNotice = (notice: Notice): Given => ({ kind: "notice", json: JSON.stringify(notice) });

/** What one request may see and wants to see. Its `when` is tested only on what its scope lets through. */
export class Filter {
  readonly interests: readonly Interest[];
  readonly isCostly: boolean;
  readonly scopeDigest: string | undefined;
  readonly #test: Test | undefined;
  readonly #scope: Scope | undefined;
  readonly #collections: string[] | undefined;
  readonly #whenLength: number;
  readonly #snapshots: boolean;

  constructor({ when, snapshots = false }: ReadingQuery, scope?: Scope) {
    const condition = when === undefined ? undefined : parseWhen(when);
    this.#test = when === undefined ? undefined : compileCondition(condition, { safeOnly: true });
    this.#scope = scope;
    this.scopeDigest = scope && digestOf(JSON.stringify(scope.claim)).slice(0, 12);
    this.#collections = namespacesIn(condition);
    this.#whenLength = when?.length ?? 0;
    this.#snapshots = snapshots;
    this.interests = scope?.rules ?? (this.#collections ?? [undefined]).map((ns) => ({ ns, choices: [] }));
    this.isCostly =
      this.#passes + Math.max(0, ...(scope?.rules ?? []).map(({ passes }) => passes)) > COSTLY_FROM_PASSES;
  }

  get #passes(): number {
    return this.#test?.passes ?? 0;
  }

  /** The bearer of a scope gets a notice once, and not once for each partition. */
  isBarrier(notice: Notice): boolean {
    return this.#scope !== undefined && shareOfNotice(this.#scope, notice).length > 0;
  }

  /** Nothing comes between steps that cost 0, so the bearer of a scope never has a cursor among a notice's copies. */
  costOf(step: Step): number {
    const { item } = step;
    if (item.kind !== "record") return this.#scope ? 0 : ITEM_COST;
    const rule = this.#ruleFor(step, item);
    if (this.#scope && !rule) return LOOK_COST;
    return ITEM_COST + this.#whenLength + (1 + this.#passes + (rule?.passes ?? 0)) * item.json.length;
  }

  givenFor(step: Step): readonly Given[] {
    const { item } = step;
    if (!this.#snapshots && isForSnapshots(item)) return NONE;
    if (item.kind === "notice") return this.#ofNotice(item.notice, step);
    if (item.kind !== "record") return NONE;
    if (!this.#scope) return this.#ifWanted(item.json, item, () => item.record);
    const rule = this.#ruleFor(step, item);
    const share = rule && shareOfRecord(rule, item.record, item.json);
    if (share?.kind === "undecided") return this.#ifConcerned([gapOf(item.record.ns)]);
    return share?.kind === "record" ? this.#ifWanted(share.json, item, () => JSON.parse(share.json)) : NONE;
  }

  /** For a client that has read under another scope. Documents have entered or left its share, and no change tells of them. */
  gapsOfScope(): readonly Given[] {
    return this.#scope ? this.#ifConcerned(shareOfNotice(this.#scope, { kind: "gap", lsn: 0 })) : NONE;
  }

  /** Undefined if the record is surely outside the scope. */
  #ruleFor(step: Step, { record }: RecordItem): Rule | undefined {
    const rule = this.#scope?.ruleFor(record.ns);
    return rule && keysOf(step, record).mayMatch(rule.choices) ? rule : undefined;
  }

  #ifWanted(json: string, { timeMs }: RecordItem, record: () => FeedRecord): readonly Given[] {
    return !this.#test || mayMatch(this.#test, record()) ? [{ kind: "record", json, timeMs }] : NONE;
  }

  #ofNotice(notice: Notice, { hasLaterCopy }: Step): readonly Given[] {
    if (!this.#scope) return isGapOfOthers(notice, this.#collections) ? NONE : [givenNotice(notice)];
    return hasLaterCopy ? NONE : this.#ifConcerned(shareOfNotice(this.#scope, notice));
  }

  #ifConcerned(notices: readonly Notice[]): readonly Given[] {
    return notices.filter((notice) => concerns(notice, this.#collections)).map(givenNotice);
  }
}
