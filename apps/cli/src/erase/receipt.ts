import { printable } from "@kova-feed/runtime";

export interface Receipt {
  /** False without `--yes`. */
  erased: boolean;
  at: string;
  ns: string;
  ids: string[];
  removed: {
    /** `waiting` is false for a letter that was gone already, and whose bytes were still there. */
    deadLetters: { group: string; id: string; waiting: boolean }[];
    history: { copy: string; table: string; rows: number }[];
  };
  /** `until` is null where no date can be given. */
  remains: { what: string; where: string; until: string | null }[];
  /** They have yet to read some of the topic, and may make a new dead letter of these documents. */
  groupsBehind: string[];
}

const IN_POSTGRES =
  "PostgreSQL's write-ahead log, and its statistics if the copy's role does not own the database or a table is now empty";

export function whatRemains(topic: string, retentionSeconds: number | undefined, nowMs: number): Receipt["remains"] {
  const expires = retentionSeconds !== undefined && Number.isFinite(retentionSeconds);
  const until = expires ? new Date(nowMs + retentionSeconds * 1000).toISOString() : null;
  return [
    { what: "The documents' records", where: `the topic ${JSON.stringify(topic)} in Iggy`, until },
    { what: "Their pre-images and oplog entries", where: "MongoDB", until: null },
    { what: "Errors that quoted their values", where: "the earlier reports in each group's lease", until: null },
    { what: "Their rows, and samples of them", where: IN_POSTGRES, until: null },
    { what: "Whatever was backed up, logged, or sent to a handler or a webhook", where: "other systems", until: null },
  ];
}

export function linesOf({ erased, ns, ids, removed, remains, groupsBehind }: Receipt): string[] {
  const found = [
    ...removed.deadLetters.map(({ group, id }) => `  the dead letter ${id} of the group ${JSON.stringify(group)}`),
    ...removed.history.flatMap(({ table, rows }) => (rows > 0 ? `  ${rows} row(s) of ${table}` : [])),
  ];
  const subject = `${ids.length} document(s) of ${ns}`;
  const head = erased ? `Erased ${subject} from:` : `Would erase ${subject} from:`;
  const behind = `These groups are behind, so run this again once they have caught up: ${groupsBehind.join(", ")}.`;
  return [
    ...(found.length > 0 ? [head, ...found] : [`No dead letter or history has such a document of ${ns}.`]),
    "What remains:",
    ...remains.map(
      ({ what, where, until }) =>
        `  ${what}, in ${where}${until ? `, until ${until}, or later if their segment is not full by then` : ""}`,
    ),
    ...(groupsBehind.length > 0 ? [behind] : []),
    ...(erased ? [] : ["Nothing was changed. Add --yes to erase."]),
  ].map(printable);
}
