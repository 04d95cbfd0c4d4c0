// What the gateway adds to a listener that it runs for someone else. It is handed in beside the options, and is not public.

import type { Test } from "@kova-feed/condition";

/** Workers that ask for changes. A batch is formed only for one that is waiting, and at its size. */
export interface Demand {
  /** How many changes the next call may hold; 0 while nobody waits. The call follows in the same tick. */
  readonly size: number;
  /** Each is called when somebody begins to wait. */
  readonly listeners: Set<() => void>;
}

export interface Hosting {
  demand?: Demand;
  /** In place of the one that `when` gives. */
  test?: Test;
  /** Whatever else members must agree on, so that one which differs in it stands by. */
  terms?: string | undefined;
  /** While it says no, the member does not replace the condition that the group has stored. */
  isWanted?(): boolean;
}

/** In a hosted handler's context. */
export interface HostedContext {
  /** Aborts when the member stops or hands over. A call that throws its reason counts as no attempt. */
  stopping: AbortSignal;
}
