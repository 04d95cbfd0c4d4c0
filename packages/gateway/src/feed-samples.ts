// The feed's status as metrics.

import { type FeedStatus, type GroupReport, VERIFY_RESULTS } from "@kova-feed/group";
import type { Sample, Series } from "./metrics.ts";

function each<Report extends { name: string }>(
  reports: readonly Report[],
  read: (report: Report) => number | null | undefined,
): Series[] {
  return reports.map((report) => [report.name, read(report) ?? null]);
}

type Common = Pick<GroupReport, "name" | "healthy" | "lagRecords" | "lagSeconds">;

function commonSamples(kind: string, reports: readonly Common[]): Sample[] {
  return [
    [`${kind}_healthy`, `1 if the ${kind} can make progress.`, each(reports, ({ healthy }) => Number(healthy))],
    [`${kind}_lag_records`, `Messages that the ${kind} has yet to finish.`, each(reports, (one) => one.lagRecords)],
    [`${kind}_lag_seconds`, `How far the ${kind} is behind.`, each(reports, (one) => one.lagSeconds)],
  ];
}

export function feedSamples({ healthy, nodes, relays, hooks, groups }: FeedStatus): Sample[] {
  return [
    ["healthy", "1 if Iggy answers and every relay, hook and group is healthy.", Number(healthy)],
    [
      "iggy_node_up",
      "1 if this node of Iggy's cluster answers.",
      nodes?.map(({ address, role }) => [address, Number(role !== "down" && role !== "foreign")]),
    ],
    ...commonSamples("relay", relays),
    [
      "relay_oplog_left_seconds",
      "From the oplog's oldest entry to the checkpoint.",
      each(relays, ({ oplogLeftSeconds }) => oplogLeftSeconds),
    ],
    ...commonSamples("hook", hooks),
    ...groupSamples(groups),
  ];
}

export function groupSamples(groups: readonly GroupReport[]): Sample[] {
  return [
    ...commonSamples("group", groups),
    ["group_dead_letters", "Dead letters that have not been handled again.", each(groups, (one) => one.deadLetters)],
    ...loadSamples(groups),
    ...verifySamples(groups),
  ];
}

function loadSamples(groups: readonly GroupReport[]): Sample[] {
  return [
    [
      "group_loading",
      "1 while the group is in a load.",
      each(groups, ({ progress, load }) => Number(progress !== undefined || load !== undefined)),
    ],
    [
      "group_load_done_documents",
      "How many documents of its load are done.",
      each(groups, ({ progress, load }) => progress?.done ?? load?.published),
    ],
    [
      "group_load_estimated_documents",
      "About how many documents its load has; 0 while that is not known.",
      each(groups, ({ progress, load }) => progress?.total ?? load?.estimated),
    ],
    [
      "group_load_left_seconds",
      "About how long its load will still take.",
      each(groups, ({ progress }) => progress?.secondsLeft),
    ],
  ];
}

function verifySamples(groups: readonly GroupReport[]): Sample[] {
  const resultsOf = ({ name, lastVerify }: GroupReport): Series[] =>
    lastVerify ? VERIFY_RESULTS.map((result) => [name, Number(result === lastVerify.result), { result }]) : [];
  return [
    [
      "copy_last_verify_timestamp_seconds",
      "When the copy's last verify ended.",
      each(groups, ({ lastVerify }) => lastVerify && Date.parse(lastVerify.at) / 1000),
    ],
    ["copy_last_verify_result", "1 for the result of the copy's last verify.", groups.flatMap(resultsOf)],
    [
      "copy_last_verify_rows",
      "Rows that the copy's last verify found missing, extra or different.",
      each(groups, ({ lastVerify }) => lastVerify?.rows),
    ],
  ];
}
