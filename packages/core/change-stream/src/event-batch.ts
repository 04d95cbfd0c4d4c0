import type { ClusterTime } from "./cluster-time.ts";
import { type ChangeEvent, isLastFragment, joinFragments, readEvent } from "./event.ts";
import type { ResumePoint } from "./resume-point.ts";
import type { RawBatch } from "./server/raw-cursor.ts";

export interface EventBatch {
  events: ChangeEvent[];
  /** How far the server has scanned. Undefined where that says nothing, as in the middle of a split event. */
  token: string | undefined;
  /** Whether the stream has ended. */
  last: boolean;
  /** In place of a token: every event up to and including this time has been given. */
  through?: ClusterTime | undefined;
  /** The oplog entry that its token names, if the server shows it. */
  entry?: ResumePoint["entry"];
  /** The entry was not looked up. The point then stays behind the token, which another history might accept. */
  unchecked?: boolean;
}

/** Reads the batches of one cursor, and joins the fragments of its split events. */
export class EventReader {
  readonly #fragments: Buffer[] = [];

  read({ documents, token, last }: RawBatch): EventBatch {
    const events: ChangeEvent[] = [];
    for (const bytes of documents) {
      const event = readEvent(bytes);
      if (event.splitAt) this.#fragments.push(bytes);
      if (!event.splitAt) events.push(event);
      else if (isLastFragment(event)) events.push(joinFragments(this.#fragments.splice(0)));
    }
    return { events, token: this.#fragments.length > 0 ? undefined : token, last };
  }
}
