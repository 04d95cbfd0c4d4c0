import type { Logger } from "@kova-feed/protocol";
import { messageOf, problemOf } from "./problem.ts";
import type { AbortScope } from "./timing.ts";

interface Handle extends AsyncDisposable {
  stop(): Promise<void>;
  readonly done: Promise<void>;
}

interface HandleOptions {
  /** The work runs until this aborts. */
  scope: AbortScope;
  logger: Logger;
  /** By default a failure is logged only if nobody has read `done`. */
  alwaysLogs?: boolean;
}

/** What a user holds of running work. Its failure is never an unhandled rejection. */
export function handleOf<More>(done: Promise<void>, options: HandleOptions, more: More): Handle & More {
  const { scope, logger, alwaysLogs = false } = options;
  let awaited = false;
  const settled = done.catch((error) => {
    if (alwaysLogs || !awaited) logger.error({ code: problemOf(error).code }, `Stopped: ${messageOf(error)}`);
  });
  const stop = () => {
    scope.abort();
    return settled;
  };
  return {
    ...more,
    stop,
    [Symbol.asyncDispose]: stop,
    get done() {
      awaited = true;
      return done;
    },
  };
}
