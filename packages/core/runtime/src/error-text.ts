import { inspect, types } from "node:util";

const MOST_LENGTH = 4_096;
const MOST_CAUSES = 8;
/** Room for the mark that says how much is cut. */
const MARK_LENGTH = 40;
const INSPECTION = { depth: 3, maxArrayLength: 20, maxStringLength: 500, breakLength: Infinity };

/** All that a dead letter keeps of what was thrown, apart from the stack: the message or content, and each cause. */
export function errorTextOf(thrown: unknown): string {
  const chain = [thrown];
  // It grows as it is gone through.
  for (const each of chain) if (chain.length <= MOST_CAUSES) chain.push(...causesOf(each).slice(0, MOST_CAUSES));
  const texts = [...new Set(chain)].map((each, index) => (index === 0 ? textOf(each) : `Caused by: ${textOf(each)}`));
  const [first = "", ...causes] = texts;
  // A long message must not push its causes out.
  const ofCauses = cut(causes.join("\n"), MOST_LENGTH / 2);
  return ofCauses ? `${cut(first, MOST_LENGTH - ofCauses.length - 1)}\n${ofCauses}` : cut(first, MOST_LENGTH);
}

/** Under Jest, Node's own errors are of another realm. */
const isError = (value: unknown): value is Error => value instanceof Error || types.isNativeError(value);

function causesOf(error: unknown): unknown[] {
  if (!isError(error)) return [];
  const { cause, errors } = error as Partial<AggregateError>;
  return [...(cause === undefined ? [] : [cause]), ...(Array.isArray(errors) ? errors : [])];
}

function textOf(thrown: unknown): string {
  if (isError(thrown)) return String(thrown.message || (thrown as NodeJS.ErrnoException).code || thrown.name);
  return typeof thrown === "string" ? thrown : inspect(thrown, INSPECTION);
}

function cut(text: string, most: number): string {
  if (text.length <= most) return text;
  const kept = most - MARK_LENGTH;
  return `${text.slice(0, kept)}… (${text.length - kept} more characters)`;
}
