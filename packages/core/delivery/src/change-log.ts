// The log lines about one change. Each names it in the message too, since a terminal and Nest's logger show no fields.

import { messageOf, stackOf } from "@kova-feed/runtime";
import { keyOf } from "./change.ts";
import type { Failure } from "./evaluate.ts";
import type { Job } from "./job.ts";
import type { Policy } from "./options.ts";

type Around = Pick<Policy<unknown>, "logger" | "signals">;
type AnyJob = Job<unknown, unknown>;

const ID_LENGTH = 100;

/** Of its first wanted change. It is read anew, since a handler may have altered it. */
function fieldsOf({ change, wanted }: AnyJob): { ns?: string; id?: string; lsn?: number } {
  const { record } = (wanted[0]?.source ?? change).reread();
  return record ? { ns: record.ns, id: keyOf(record.id).slice(0, ID_LENGTH), lsn: record.lsn } : {};
}

export function nameOf(job: AnyJob): string {
  const { ns, id } = fieldsOf(job);
  return ns === undefined ? "a message" : `${ns} ${id}`;
}

function inGroup(group: string): string {
  return group && ` in the group ${JSON.stringify(group)}`;
}

/** `reason` names the change already. A notice has no job. */
export function logRetry(
  { logger, signals }: Around,
  job: AnyJob | undefined,
  { reason, attempt, error }: { reason: string; attempt: number; error: unknown },
): void {
  const { group } = signals;
  const fields = { group: group || undefined, ...(job && fieldsOf(job)), attempt, stack: stackOf(error) };
  logger.warn(fields, `A retry${inGroup(group)}: ${reason}`);
}

/** `letter` is the dead letter's id, if it was stored under one. */
export function logDeadLetter({ logger, signals }: Around, job: AnyJob, failure: Failure, letter?: string): void {
  const { group } = signals;
  const { reason, error } = failure;
  const fields = { group: group || undefined, ...fieldsOf(job), letter, reason, stack: stackOf(error) };
  const withId = letter === undefined ? "" : `, with the id ${letter}`;
  logger.error(fields, `A dead letter of ${nameOf(job)}${inGroup(group)}${withId}: ${messageOf(error)}`);
}
