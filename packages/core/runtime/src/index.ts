import "./dispose.ts";

export { dependenciesOf, withDependencies } from "./dependencies.ts";
export { digestOf } from "./digest.ts";
export type { Disk } from "./disk.ts";
export { durationMs } from "./duration.ts";
export { errorTextOf } from "./error-text.ts";
export type { Finding, Verdict } from "./finding.ts";
export { finding } from "./finding.ts";
export { handleOf } from "./handle.ts";
export type { Clock, Host, Randomness, Timer } from "./host.ts";
export { clock, processName, random, randomText, useHost } from "./host.ts";
export type { Item } from "./item.ts";
export { digitsOf, isObject, parseJson } from "./json.ts";
export type { LocalWork } from "./local-work.ts";
export { announceLocally, collectLocalWork } from "./local-work.ts";
export type { MessageLogger } from "./logger.ts";
export { loggerOf, printable, stderrLogger } from "./logger.ts";
export { clusterAsMember, haveNoCommonMember } from "./members.ts";
export {
  CHECKPOINTS_NAME,
  CONTEXT_COLLECTION,
  checkGroupName,
  isCollection,
  isSelected,
  matchesNamespace,
  splitNamespace,
} from "./names.ts";
export { nearestName } from "./nearest.ts";
export { OutageTracker } from "./outage-tracker.ts";
export { messageOf, ProblemSchema, problemOf, stackOf } from "./problem.ts";
export { backoffMs, retry } from "./retry.ts";
export { stateDirectory } from "./state-directory.ts";
export type { MessageId } from "./stored.ts";
export { Count, MessageIdSchema, readStored, Version, VersionUpTo2 } from "./stored.ts";
export { AbortScope, answerWithin, settlesWithin, sleep, unlessAborted, WaitList } from "./timing.ts";
export type { TracePlace } from "./traceparent.ts";
export { traceIn, traceparentOf } from "./traceparent.ts";
export { refuseUnknownKeys } from "./unknown-keys.ts";
