// How far a hook has sent, which is where a chunk goes.

import { FIRST_SNAPSHOT_MINOR, formatHeader, headerPrefix, type QueuedMessage } from "@kova-feed/log";
import { parseHeader } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import { endsCommit, lsnIn } from "./sent-write.ts";

export class SentPlace {
  /** False while a batch is under way, and after one that ended inside a transaction. */
  isBetweenCommits = true;
  #last: QueuedMessage | undefined;
  #numbered = { prefix: "", major: 0 };
  #snapshots = 0;

  get lsn(): number {
    return this.#last ? lsnIn(this.#last) : 0;
  }

  sending(): void {
    this.isBetweenCommits = false;
  }

  sent(last: QueuedMessage): void {
    const header = parseHeader(last.header);
    this.isBetweenCommits = endsCommit(last);
    this.#last = last;
    // A notice with an origin of its own has no number.
    if (header?.major) this.#numbered = { prefix: headerPrefix(header.origin, header.generation), major: header.major };
  }

  /** It lies after all that has been sent, and before all that waits. */
  nextSnapshotHeader(prefix: string): string {
    const major = prefix === this.#numbered.prefix ? this.#numbered.major : 0;
    return formatHeader(prefix, major, FIRST_SNAPSHOT_MINOR + this.#snapshots++, clock.wallTime());
  }
}
