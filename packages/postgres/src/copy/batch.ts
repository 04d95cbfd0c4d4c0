/**
 * Folds a batch of whole transactions to the last row of each document, table by table, and notes in the state what it
 * meets on the way. No I/O.
 */

import type { Change } from "@kova-feed/listener";
import { idempotencyKeyOf } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";
import type { Table } from "./plan.ts";
import { hasUnknownIdType, historyRowOf, idDigestOf, rowOf } from "./rows.ts";
import type { State } from "./state.ts";

/** Rows are by the digest of their id. No document is in two of the first three. */
export interface TableBatch {
  written: Map<string, string>;
  deleted: Set<string>;
  snapshots: Map<string, string>;
  history: string[];
}

const REMEMBERED_MOVES = 1_000;

export function foldBatch(
  changes: readonly Change[],
  each: readonly { json: string }[],
  tables: ReadonlyMap<string, { table: Table }>,
  state: State,
): Map<string, TableBatch> {
  const batches = new Map<string, TableBatch>();
  const { load } = state;
  for (const [index, change] of changes.entries()) {
    const { ns, op, snapshot } = change;
    if (snapshot && !load?.pending.includes(ns)) continue;
    const { table } = tables.get(ns) as { table: Table };
    const batch: TableBatch = batches.get(ns) ?? {
      written: new Map(),
      deleted: new Set(),
      snapshots: new Map(),
      history: [],
    };
    const { written, deleted, snapshots, history } = batch;
    const { json } = each[index] as { json: string };
    const idDigest = idDigestOf(change, json);
    state.losses[ns] ??= { misfits: 0, replaced: 0 };
    const losses = state.losses[ns];
    batches.set(ns, batch);
    if (snapshot && load) {
      load.done++;
      if (load.reading?.ns === ns) load.reading.count++;
      if (!written.has(idDigest) && !deleted.has(idDigest))
        snapshots.set(idDigest, rowOf(table, change, idDigest, losses, json));
      continue;
    }
    if (table.history !== undefined) history.push(historyRowOf(change));
    const lacksImage = op === "delete" ? hasUnknownIdType(change) : !change.after;
    if (lacksImage && !state.stale.includes(ns)) state.stale.push(ns);
    if ((op !== "delete" && lacksImage) || isEndOfMove(change, idDigest, state)) continue;
    snapshots.delete(idDigest);
    (op === "delete" ? written : deleted).delete(idDigest);
    if (op === "delete") deleted.add(idDigest);
    else written.set(idDigest, rowOf(table, change, idDigest, losses));
  }
  return batches;
}

/** A new shard key moves a document by an insert and a delete in one transaction, which can come in that order. */
function isEndOfMove(change: Change, idDigest: string, { movedIn }: State): boolean {
  const { op, ns, transaction, idempotencyKey } = change;
  if (!transaction || op === "update" || idempotencyKey === idempotencyKeyOf(change)) return false;
  const move = digestOf(`${transaction.id} ${ns} ${idDigest}`).slice(0, 16);
  if (op === "delete") return movedIn.includes(move);
  if (movedIn.push(move) > REMEMBERED_MOVES) movedIn.shift();
  return false;
}
