import { concerns, idMatcher, isGapOfOthers, namespacesIn, parseWhen } from "@kova-feed/condition";
import { isForSnapshots, type RecordItem } from "@kova-feed/log";
import { type Json, type Notice, parseHeader } from "@kova-feed/protocol";
import { matchesNamespace, nearestName, splitNamespace } from "@kova-feed/runtime";
import { LIMITS, type SearchQuery } from "../schemas.ts";
import { Filter, type Given } from "./filter.ts";
import { firstIndex } from "./recent-log.ts";
import type { Span } from "./span.ts";
import type { Step } from "./way.ts";

const collectionOf = (ns: string) => splitNamespace(ns).coll;

/** What one request of a search gives, and a tally of all that it looks at. */
export class SearchFilter extends Filter {
  /** The records that were looked at. */
  scanned = 0;
  /** Those of them that are in `ns`. */
  inCollection = 0;
  readonly collections = new Set<string>();
  /** As it was typed: `db.collection`, `db.*`, or a collection's name alone. */
  readonly #ns: string | undefined;
  readonly #namespacesOfWhen: string[] | undefined;
  readonly #hasId: (id: Json) => boolean;
  readonly #snapshots: boolean;
  readonly #span: Span;

  constructor(query: SearchQuery, span: Span) {
    super(query);
    this.#ns = query.ns;
    this.#namespacesOfWhen = query.when === undefined ? undefined : namespacesIn(parseWhen(query.when));
    this.#hasId = query.id === undefined ? () => true : idMatcher(query.id);
    this.#snapshots = query.snapshots ?? false;
    this.#span = span;
  }

  /** The collection that `ns` may be a slip for. */
  get nearest(): string | undefined {
    if (this.#ns === undefined || this.inCollection > 0) return undefined;
    const seen = [...this.collections];
    const typed = collectionOf(this.#ns);
    const meant = nearestName(typed, seen.map(collectionOf)) ?? typed;
    // The database's name may be missing, or be another one altogether.
    return nearestName(this.#ns, seen) ?? seen.find((ns) => collectionOf(ns) === meant);
  }

  override givenFor(step: Step): readonly Given[] {
    const { item } = step;
    if (this.#span.endsBefore(step) || (!this.#snapshots && isForSnapshots(item))) return [];
    if (item.kind === "notice")
      return this.#isConcerned(item.notice) ? this.#rows(step, this.#timeOf(item.notice, step)) : [];
    if (item.kind !== "record") return [];
    this.#tally(item);
    return this.#isInCollection(item.record.ns) && this.#hasId(item.record.id) ? this.#rows(step, item.timeMs) : [];
  }

  #rows(step: Step, timeMs: number): Given[] {
    const { item, partition, after } = step;
    const offset = item.kind === "record" ? item.id[0] : after.records.next;
    const facts = `"time":${JSON.stringify(new Date(timeMs))},"partition":${partition},"offset":${offset}`;
    return super.givenFor(step).map(({ kind, json }) => ({ kind, json: `{${facts},"item":${json}}` }));
  }

  #tally({ record: { ns } }: RecordItem): void {
    this.scanned++;
    if (this.#isInCollection(ns)) this.inCollection++;
    if (this.collections.size < LIMITS.collections) this.collections.add(ns);
  }

  #isInCollection(ns: string): boolean {
    if (this.#ns === undefined) return true;
    return this.#ns.includes(".") ? matchesNamespace(this.#ns, ns) : collectionOf(ns) === this.#ns;
  }

  #isConcerned(notice: Notice): boolean {
    const patterns = this.#patternsFor(notice);
    if (notice.kind === "gap") return !isGapOfOthers(notice, patterns);
    return concerns(notice, patterns) && concerns(notice, this.#namespacesOfWhen);
  }

  /** A collection's name alone stands for that collection in each database that the notice names. */
  #patternsFor({ ns, to }: Notice): string[] | undefined {
    const typed = this.#ns;
    if (typed === undefined) return undefined;
    if (typed.includes(".")) return [typed];
    return [ns, to].flatMap((name) => (name === undefined ? [] : `${name.split(".")[0]}.${typed}`));
  }

  #timeOf({ timeMs, offsets }: Notice, { after: { records, notices } }: Step): number {
    // A gap that the reader found by itself is in no topic, and lies where the records go on.
    if (offsets === undefined) return timeMs ?? (records.stamp || records.nextStamp || Date.now());
    const stored = this.#span.recentNotices;
    const message = stored[firstIndex(stored, ({ offset }) => offset >= notices.next - 1)];
    const header = message?.offset === notices.next - 1 ? parseHeader(message.header) : undefined;
    return timeMs ?? (header?.timeMs || notices.stamp);
  }
}
