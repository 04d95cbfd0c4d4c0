/**
 * One partition, for as long as this member holds its lease. It has a loop deliver the dead letters that are to be redriven,
 * and then another the live changes. It gives their progress, an owed gap and the status report to the lease at each renewal.
 */

import type { Lease, Report } from "@kova-feed/lease";
import type { PlacedNotice, Problem } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import { CrashTracker } from "./crash-tracker.ts";
import type { OwnReport } from "./own-report.ts";
import type { Loop, Pass } from "./pass.ts";
import { Progress, type Reached } from "./progress.ts";
import type { ReadContext, Source, SourceItem } from "./source.ts";

export type LoopFor<Extra> = <Cursor>(pass: Pass<Cursor, Extra>) => Loop;

interface PartitionOptions<Cursor, Extra>
  extends Pick<Pass<Cursor, Extra>, "policy" | "slots" | "outcomes" | "outages"> {
  source: Source<Cursor, Extra>;
  lease: Lease;
  index: number;
  report?: (() => OwnReport) | undefined;
}

export class Partition<Cursor, Extra> {
  readonly #options: PartitionOptions<Cursor, Extra>;
  readonly #crashes: CrashTracker;
  readonly #progress: Progress<Cursor>;
  /** Dead letters are not in the log's order, so they have a progress of their own. */
  #redriven: Progress<number> | undefined;
  #loop: Loop | undefined;
  #owesGap: true | undefined;

  constructor(options: PartitionOptions<Cursor, Extra>) {
    const { source, lease, policy } = options;
    this.#options = options;
    this.#crashes = new CrashTracker(policy, source.saved.crashes, lease.takeover.afterCrash);
    this.#progress = new Progress(source.start, source.saved, source.locate);
    this.#owesGap = source.saved.owesGap || source.missedWipe || undefined;
    lease.track(() => ({ checkpoint: this.#checkpoint, report: this.#report }));
  }

  /** What holds the partition up, if anything does. */
  get problem(): Problem | undefined {
    const { outcomes, policy } = this.#options;
    const ofLoop = this.#loop?.problem;
    // Under steady writes some change is always being retried, which would hide that all of them are given up on.
    const graver = ofLoop?.code === "RETRYING" ? outcomes.problem : undefined;
    const problem = graver ?? ofLoop ?? this.#crashes.problem ?? outcomes.problem;
    return problem && policy.reword ? policy.reword(problem) : problem;
  }

  /** Returns soon after `lease.leaving` aborts. */
  async run(loopFor: LoopFor<Extra>): Promise<void> {
    const { source, lease, index, outcomes } = this.#options;
    const { redrive } = source;
    using _held = await outcomes.hold(index, async () => source.countLetters?.());
    const shared = { ...this.#options, crashes: this.#crashes };
    // The next member must know of this one's start, should its first call kill it.
    if (this.#crashes.alert) await lease.save().catch(() => {});
    if (redrive) {
      this.#redriven = new Progress(redrive.start, { finished: [], failures: [] }, redrive.locate);
      this.#loop = loopFor({
        ...shared,
        read: (context) => redrive.read(context),
        progress: this.#redriven,
        redriven: true,
        checkpointAt: ({ cursor }) => this.#checkpointAt(this.#progress.reachedAfter(0), cursor),
      });
      await this.#loop.run();
      lease.touch();
    }
    if (lease.leaving.aborted) return;
    this.#loop = loopFor({
      ...shared,
      read: (context) => this.#readLive(context),
      progress: this.#progress,
      redriven: false,
      checkpointAt: (reached) => this.#checkpointAt(reached, this.#redriven?.reachedAfter(0).cursor),
    });
    await this.#loop.run();
  }

  /** A loop reads on only once it has delivered a notice. */
  async *#readLive(context: ReadContext): AsyncGenerator<Iterable<SourceItem<Cursor, Extra>>> {
    const { source, index } = this.#options;
    if (this.#owesGap) yield [{ kind: "notice", notice: wipeNotice(source.storeName, index), after: source.start }];
    this.#owesGap = undefined;
    yield* source.read(context);
  }

  #checkpointAt({ cursor, finished }: Reached<Cursor>, redriven: number | undefined): unknown {
    return this.#options.source.checkpoint(cursor, { finished, failures: [] }, redriven);
  }

  get #checkpoint(): unknown {
    const { cursor, ...beyond } = this.#progress.saved();
    const state = { ...beyond, owesGap: this.#owesGap, crashes: this.#crashes.saved };
    return this.#options.source.checkpoint(cursor, state, this.#redriven?.saved().cursor);
  }

  /** Damage is not being cut off: another member would meet it too. */
  get #report(): Report {
    const { report, outages } = this.#options;
    const own = report?.();
    const cutOff = outages.problem?.code === "UNREACHABLE" || undefined;
    return { ...own, problem: this.problem ?? own?.problem, cutOff };
  }
}

/** The time tells one wipe's notice from another's. */
function wipeNotice(store: string, partition: number): PlacedNotice {
  const message = `${store} was wiped before ${new Date(clock.wallTime()).toISOString()}, so changes may be missing.`;
  return { kind: "gap", lsn: 0, reason: "wiped", message, partition };
}
