import { messageOf } from "./errors.ts";
import type { Logger } from "./logger.ts";
import type { Scope } from "./timing.ts";
import { problemOf } from "./trouble.ts";

interface Handle extends AsyncDisposable {
  stop(): Promise<void>;
  readonly done: Promise<void>;
}

/** What a user holds of work that runs until `scope` aborts. A failure that nobody awaits is logged, not left unhandled. */
export function handleOf<More>(done: Promise<void>, scope: Scope, logger: Logger, more: More): Handle & More {
  let awaited = false;
  const settled = done.catch((error) => {
    if (!awaited) logger.error({ code: problemOf(error).code }, `Stopped: ${messageOf(error)}`);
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
