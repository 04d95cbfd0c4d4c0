import { groupOf } from "@kova-feed/copy";
import type { Parts } from "@kova-feed/gateway/process-status";
import { type Copy, startCopy } from "@kova-feed/postgres";
import type { Logger } from "@kova-feed/protocol";
import { AbortScope, sleep, withDependencies } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { ProgressLine } from "../progress.ts";

const LOOK_EVERY_MS = 250;
/** The problems that are no outage, so that nothing else logs them. */
const OF_THE_CONFIG = ["NO_MATCH", "NOT_PUBLISHED", "UNWATCHABLE", "NO_TABLE"];

export async function copy(call: Call, only?: string): Promise<void> {
  const { logger } = call;
  const config = call.readConfig();
  const names = only === undefined && config.copy?.length ? config.copy.map(({ name }) => name) : [only];
  const shared = { ...call, readConfig: () => config };
  if (!config.status_address) return runCopies(shared, names, undefined);
  const { Parts, watchFeed } = await import("@kova-feed/gateway/process-status");
  const { serveParts } = await import("../status-address.ts");
  const groups = groupsOf(names);
  const parts = new Parts(groups);
  await using _server = await serveParts(parts, { config, logger });
  await using _watch = await watchFeed(parts, { of: "groups", names: groups }, { config, logger });
  await runCopies(shared, names, parts);
}

/** Undefined where the config has no copy, which `startCopy` refuses in its own words. */
type Name = string | undefined;

export function groupsOf(names: readonly Name[]): string[] {
  return names.map((name = "") => groupOf({ name }));
}

/** One copy that fails stops the others too, so that a supervisor hears of it. */
export async function runCopies(call: Call, names: readonly Name[], parts: Parts | undefined): Promise<void> {
  const { logger } = call;
  const config = call.readConfig();
  using scope = new AbortScope(call.stopSignal());
  const { signal } = scope;
  const run = async (name: Name) => {
    const group = groupOf({ name: name ?? "" });
    const named = names.length > 1 ? loggerFor(logger, String(name)) : logger;
    const meter = parts?.meters.open(group);
    const running = await startCopy(withDependencies({ config, name, logger: named, signal }, { meter }));
    parts?.setMember(group, running);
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
