/**
 * Keeps a publisher from sending past a loss. Readers drop whatever lies below the highest position that they have seen,
 * so one record sent into a restored topic would shut out all that could still be sent again.
 *
 * The topics are checked before the first send, after every interruption, and now and then in between.
 */
import type { Store } from "../store.ts";
import { ConfirmedLog, type Losses } from "./confirmed-log.ts";
import type { PublishedEnds } from "./published-ends.ts";

export interface LossGuardOptions {
  store: Store;
  /** What an earlier holder of this publisher's place knew. */
  ends: PublishedEnds | undefined;
  /** Runs first when the topics are checked again. It throws if the publisher is to start over instead. */
  beforeRecheck?: (() => Promise<void>) | undefined;
  /** Resolves once Iggy has a gap for the loss. */
  report(lostRecords: Losses, signal: AbortSignal): Promise<void>;
}

export class LossGuard {
  readonly records: ConfirmedLog;
  readonly notices: ConfirmedLog;
  readonly #options: LossGuardOptions;
  /** Iggy's count of interruptions when the last check began, unless there has been reason for doubt since. */
  #checkedAt: number | "never" | "in doubt" = "never";
  #checking: Promise<void> | undefined;

  constructor(options: LossGuardOptions) {
    const { store, ends } = options;
    this.#options = options;
    this.records = new ConfirmedLog(store.records, ends?.records);
    this.notices = new ConfirmedLog(store.notices, ends?.notices);
  }

  get ends(): PublishedEnds {
    return { v: 1, records: this.records.ends, notices: this.notices.ends };
  }

  /** Whether a request may leave now. */
  get clear(): boolean {
    return this.#checkedAt === this.#options.store.broker.interruptions;
  }

  doubt(): void {
    if (this.#checkedAt !== "never") this.#checkedAt = "in doubt";
  }

  /** A look that holds no send up, unless it finds something. Rejects if Iggy cannot be asked. */
  async quickCheck(signal: AbortSignal): Promise<void> {
    const thoroughly = !this.clear;
    try {
      for (const log of [this.records, this.notices]) if (await log.seemsShort(thoroughly, signal)) this.doubt();
    } catch (error) {
      this.doubt();
      throw error;
    }
  }

  /** Reports what is lost. Callers at the same time share one check. */
  check(signal: AbortSignal): Promise<void> {
    this.#checking ??= this.#check(signal).finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #check(signal: AbortSignal): Promise<void> {
    const { store, beforeRecheck, report } = this.#options;
    const { interruptions } = store.broker;
    if (this.#checkedAt !== "never") await beforeRecheck?.();
    const [records, notices] = await Promise.all([this.records.findLosses(signal), this.notices.findLosses(signal)]);
    if (records.size + notices.size > 0) {
      await beforeRecheck?.();
      await report(records, signal);
      this.records.accept(records);
      this.notices.accept(notices);
    }
    this.#checkedAt = interruptions;
  }
}
