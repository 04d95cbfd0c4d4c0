/**
 * Keeps a hook's term open in Iggy for as long as a crash could lose a write: while the node is primary, and until Iggy has
 * all that it queued. A hook that finds its predecessor's spool goes on with that one's term, since the spool's marker tells
 * it whether a gap is owed.
 */

import type { Register } from "@kova-feed/lease";
import {
  changeHookTerms,
  closeWithGap,
  type HookTerm,
  type HookTerms,
  readHookTerms,
  type Store,
} from "@kova-feed/log";
import type { Logger } from "@kova-feed/protocol";
import { clock, type OutageTracker, processName, randomText, unlessAborted } from "@kova-feed/runtime";
import type { SpoolClaim } from "../spool/claim.ts";
import { SilentTerms } from "./silent-terms.ts";
import { hasOutlasted, highestAfter, mustWait } from "./succession.ts";

export type TermReport = Pick<HookTerm, "isPrimary" | "queued" | "lagSeconds" | "problem" | "canScan">;

export interface TermKeeperOptions {
  store(): Promise<Store>;
  claim: SpoolClaim | undefined;
  /** Undefined while the hook needs no term. */
  report(): TermReport | undefined;
  /** Iggy has every write before this one. */
  confirmedLsn(): number;
  /** Runs after each exchange. `wasTakenForDead` is true if another has closed this hook's term since the last one. */
  onExchange(wasTakenForDead: boolean): void;
  outages: OutageTracker;
  logger: Logger;
  signal: AbortSignal;
}

/** "inherited" was open when the last publisher in the spool stopped. "unsure" follows a write that got no answer. */
type State = "closed" | "inherited" | "open" | "unsure";

export class TermKeeper {
  readonly #options: TermKeeperOptions;
  readonly #id: string;
  #state: State;
  /** Whether Iggy has confirmed the term, and this hook has not begun to close it. */
  #isExpected: boolean;
  #register: Register | undefined;
  #silentTerms = new SilentTerms();
  #lastExchange: Promise<unknown> = Promise.resolve();
  /** Counts the times that this hook has found its term absent, and put it there. */
  opening = 0;
  /** As of the last exchange. */
  #list: HookTerms = { terms: [] };
  /** The terms that were opened before this one, as they were at its opening. */
  #predecessors: HookTerm[] = [];
  /** Whether the node had stepped down, and another was primary, before it could open its term. */
  #openedLate = false;
  #wantsLoads = false;
  #isShared = false;

  constructor(options: TermKeeperOptions) {
    const inheritedId = options.claim?.openTermId;
    this.#options = options;
    this.#id = inheritedId ?? randomText(9);
    this.#state = inheritedId === undefined ? "closed" : "inherited";
    this.#isExpected = inheritedId !== undefined;
  }

  get isOpen(): boolean {
    return this.#isExpected && this.#state !== "inherited";
  }

  /** Whether no other hook has a term, or has been primary beside this one. */
  get isAlone(): boolean {
    return !this.#isShared && this.#othersIn(this.#list.terms).length === 0;
  }

  get holdsLoads(): boolean {
    return this.#own?.holdsLoads === true;
  }

  get mustWait(): boolean {
    return mustWait(this.#predecessors, this.#list.terms, this.#own?.isPrimary === true);
  }

  /** The highest lsn that a hook has published to the feed, as far as this one can tell. */
  get highestLsn(): number {
    return (this.isAlone && this.#list.highest?.lsn) || 0;
  }

  get #own(): HookTerm | undefined {
    return this.#list.terms.find(({ id }) => id === this.#id);
  }

  /** Whether a write that was committed in an earlier time as primary may come after a later primary's. */
  isOvertaken(lsnOfWrite: () => number): boolean {
    const { highest, terms } = this.#list;
    if (this.#openedLate || hasOutlasted(this.#predecessors, terms)) return true;
    return highest !== undefined && highest.term !== this.#id && highest.lsn > lsnOfWrite();
  }

  /** Call once a gap stands for the writes that it held when it opened. */
  forgetOpeningLate(): void {
    this.#openedLate = false;
  }

  /** False if another term holds them. */
  async claimLoads(): Promise<boolean> {
    this.#wantsLoads = true;
    await this.sync();
    this.#wantsLoads = this.holdsLoads;
    return this.holdsLoads;
  }

  releaseLoads(): void {
    this.#wantsLoads = false;
  }

  /** Opens, renews or closes the term, as the report has it. It tries once. One exchange runs at a time. */
  sync(): Promise<void> {
    const exchange = this.#lastExchange.then(() => this.#exchange());
    this.#lastExchange = exchange.catch(() => {});
    return exchange;
  }

  async #exchange(): Promise<void> {
    const { report, claim, onExchange, signal } = this.#options;
    if (signal.aborted || (this.#state === "closed" && !report())) return;
    const store = await this.#options.store();
    this.#register ??= store.hookTerms();
    if (this.#state === "inherited") await this.#checkInherited(store, this.#register);
    const reported = report();
    const wasExpected = this.#isExpected;
    this.#state = "unsure";
    this.#isExpected &&= reported !== undefined;
    const beat = randomText(9);
    let after = this.#list;
    const exchanged = changeHookTerms(this.#register, (list) => {
      after = this.#withOwn(list, reported, beat);
      return after;
    });
    const before = (await unlessAborted(exchanged, signal))?.terms;
    const wasThere = before?.some(({ id }) => id === this.#id) === true;
    this.#list = after;
    if (reported && (!wasExpected || !wasThere)) this.#opened(reported);
    if (!reported) claim?.noteTerm(undefined);
    else if (!wasExpected) claim?.noteTerm(this.#id);
    this.#state = reported ? "open" : "closed";
    this.#isExpected = reported !== undefined;
    // A list that is gone altogether was wiped, which has a gap of its own.
    onExchange(wasExpected && before !== undefined && !wasThere);
    if (!reported?.isPrimary) this.#silentTerms = new SilentTerms();
    else for (const dead of this.#silentTerms.look(this.#othersIn(before), clock.now())) await this.#bury(store, dead);
    this.#isShared ||= this.#silentTerms.hasCompany;
  }

  #opened({ isPrimary }: TermReport): void {
    const { terms } = this.#list;
    this.opening++;
    this.#predecessors = terms.slice(0, terms.indexOf(this.#own as HookTerm));
    this.#openedLate = !isPrimary && this.#predecessors.some((term) => term.isPrimary && !term.isShared);
  }

  /** The terms stay in the order in which they were opened. */
  #withOwn(list: HookTerms, report: TermReport | undefined, beat: string): HookTerms {
    const others = this.#othersIn(list.terms);
    const fromLsn = this.#options.confirmedLsn();
    const isShared = this.#isShared || others.some((term) => term.isShared && term.isPrimary);
    const highest = highestAfter(list.highest, { lsn: fromLsn, term: this.#id }, isShared);
    if (!report) return { terms: others, highest };
    const own = {
      ...report,
      id: this.#id,
      name: processName,
      beat,
      fromLsn,
      holdsLoads: (this.#wantsLoads && !others.some(({ holdsLoads }) => holdsLoads)) || undefined,
      isShared: this.#isShared || undefined,
    };
    const index = list.terms.findIndex(({ id }) => id === this.#id);
    return { terms: index < 0 ? [...others, own] : list.terms.with(index, own), highest };
  }

  /** A hook whose disk was failing may have left no marker. */
  async #checkInherited(store: Store, register: Register): Promise<void> {
    const inherited = (await readHookTerms(register)).find(({ id }) => id === this.#id);
    if (inherited?.problem?.code !== "SPOOL_UNUSABLE") return;
    await this.#bury(store, inherited);
    this.#isExpected = false;
  }

  async #bury(store: Store, dead: HookTerm): Promise<void> {
    const { outages, logger, signal } = this.#options;
    await closeWithGap(store, dead, { outages, signal });
    logger.error({ fromLsn: dead.fromLsn }, `The publisher in ${dead.name} stopped uncleanly. A gap says so.`);
  }

  #othersIn(terms: readonly HookTerm[] = []): HookTerm[] {
    return terms.filter(({ id }) => id !== this.#id);
  }
}
