import type { TopicSpec } from "@kova-feed/log";

const CAP_PER_PARTITION_MIB = 128;
/** 0.8 refuses a cap below one segment, which is 1 GiB there unless the operator changed it. */
const CAP_PER_PARTITION_ON_08_BYTES = 2 * 2 ** 30;

/**
 * Iggy expires only full segments, so its default of 1 GiB keeps a quiet feed for months. Much smaller ones would
 * exhaust its file descriptors on a busy feed: after a restart it holds two for each segment.
 */
const EXPIRING_SEGMENT = "64 MiB";

/** On 0.8 no expiry means the operator's default. Its own value for "never" does not fit a JavaScript number. */
const A_CENTURY_SECONDS = 100 * 365 * 86_400;

/** Expiry in µs and cap in bytes, for a server that has no topic options. A cap of 0 is its default. */
export function limitsOn08(spec: TopicSpec): { expiry: number; cap: number } {
  const { retentionSeconds = A_CENTURY_SECONDS, capped, partitions } = spec;
  return { expiry: retentionSeconds * 1e6, cap: capped ? CAP_PER_PARTITION_ON_08_BYTES * partitions : 0 };
}

/** The options that make a topic durable and bounded, out of those that the server lists. */
export function topicOptions(spec: TopicSpec, accepted: readonly string[]): Record<string, string> {
  const wanted = {
    ...(accepted.includes("durability")
      ? { durability: "persisted" }
      : { enforce_fsync: "true", messages_required_to_save: "1" }),
    ...(spec.retentionSeconds && { message_expiry: `${spec.retentionSeconds}s`, segment_size: EXPIRING_SEGMENT }),
    ...(spec.capped && {
      max_topic_size: `${CAP_PER_PARTITION_MIB * spec.partitions} MiB`,
      segment_size: "1 MiB",
    }),
  };
  return Object.fromEntries(Object.entries(wanted).filter(([key]) => accepted.includes(key)));
}

/** As a server after 0.8 reports them: bare values over TCP, `{value}` over HTTP. */
type ReportedOptions = Record<string, unknown>;

function textOf(option: unknown): string {
  return String((option as { value?: unknown } | undefined)?.value ?? option);
}

/** `expiry` is the topic's own field, in µs. 0.10 has only the option, and 0 stands for the operator's default. */
export function retentionOf(expiry: number | bigint | undefined, options: ReportedOptions = {}): number | undefined {
  const [, count, unit] = /^(\d+)(s?)$/.exec(textOf(options.message_expiry)) ?? [];
  const micros = Number(typeof expiry === "bigint" ? realigned(expiry) : expiry) || Number(count) * (unit ? 1e6 : 1);
  // "Never" is the largest 64-bit number.
  return micros >= 2 ** 64 ? Infinity : Math.round(micros / 1e6) || undefined;
}

/**
 * The SDK for 0.8 reads the expiry one byte late: it loses the lowest, and takes the compression's code, 1 or 2, for
 * the highest. A true value of that size would be thousands of years.
 */
function realigned(expiry: bigint): bigint {
  return [1n, 2n].includes(expiry >> 56n) ? BigInt.asUintN(64, expiry << 8n) : expiry;
}

export function isDurable(options: ReportedOptions = {}): boolean {
  const text = (key: string) => textOf(options[key]);
  return (
    text("durability") === "persisted" ||
    (text("enforce_fsync") === "true" && text("messages_required_to_save") === "1")
  );
}
