import { type Copy, startCopy } from "@kova-feed/postgres";
import type { Logger } from "@kova-feed/protocol";
import { AbortScope, sleep } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { ProgressLine } from "../progress.ts";

const LOOK_EVERY_MS = 250;
/** The problems that are no outage, so that nothing else logs them. */
const OF_THE_CONFIG = ["NO_MATCH", "NOT_PUBLISHED", "UNWATCHABLE", "NO_TABLE"];

/** One copy that fails stops the others too, so that a supervisor hears of it. */
export async function copy({ readConfig, logger, stopSignal }: Call, only?: string): Promise<void> {
  const config = readConfig();
  const names = only === undefined && config.copy?.length ? config.copy.map(({ name }) => name) : [only];
  using scope = new AbortScope(stopSignal());
  const { signal } = scope;
  const run = async (name: string | undefined) => {
    const named = names.length > 1 ? loggerFor(logger, String(name)) : logger;
    const running = await startCopy({ config, name, logger: named, signal });
    await Promise.all([running.done.finally(() => scope.abort()), narrate(running, named, signal)]);
  };
  const runs = names.map(run);
  await Promise.all(runs).finally(() => {
    scope.abort();
    return Promise.allSettled(runs);
  });
}

function loggerFor(logger: Logger, name: string): Logger {
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    logger[level]({ ...fields, copy: name }, `${name}: ${message}`);
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

async function narrate(running: Copy, logger: Logger, signal: AbortSignal): Promise<void> {
  using line = new ProgressLine(logger);
  const warned = new Set<string>();
  let toldOf: string | undefined;
  for (let said = ""; !signal.aborted; await sleep(LOOK_EVERY_MS, signal)) {
    const { state, progress, problem, warnings } = running.status();
    const isWaiting = problem || (state === "active" && !warnings);
    if (problem && OF_THE_CONFIG.includes(problem.code) && problem.reason !== toldOf) {
      logger.error({ code: problem.code }, `${problem.reason} ${problem.fix}`);
      toldOf = problem.reason;
    }
    const phase = progress ? "loading" : isWaiting ? said : state === "active" ? "following" : "standing by";
    if (phase !== said) logger.info({}, phase);
    said = phase;
    if (progress) line.show(progress);
    for (const { code, reason, fix } of warnings ?? []) {
      if (!warned.has(code)) logger.warn({ code }, `${reason} ${fix}`);
      warned.add(code);
    }
  }
}
