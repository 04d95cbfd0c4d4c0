// What is measured of each group. OpenTelemetry and `/metrics` both take their names and buckets from here.

export const GROUP_COUNTERS = {
  handled: "Changes that were handled.",
  retried: "Failed calls that were followed by another attempt.",
  given_up: "Changes that became dead letters.",
  gaps: "Gap notices that the group met, once in each partition.",
};

/** In seconds. */
export const GROUP_HISTOGRAMS = {
  commit_to_handled: "The time from a write's commit until it was handled.",
  handler_duration: "The time of one call of a handler, whether or not it succeeded.",
};

/** From a handler that only computes, to a backlog of an hour. */
export const BUCKET_SECONDS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3_600];

export type GroupCounter = keyof typeof GROUP_COUNTERS;
export type GroupHistogram = keyof typeof GROUP_HISTOGRAMS;

/** Takes one group's measurements. */
export interface GroupMeter {
  add(counter: GroupCounter, amount: number): void;
  record(histogram: GroupHistogram, seconds: number): void;
}
