/**
 * Finds the transactions that version 0.1.0 had begun to publish when it stopped. It does not mark their records, and
 * readers take each as a transaction of its own. The rest must go unmarked too, or they would wait for a count that is
 * never reached.
 */

import { messagesBefore, offsetAfter, parseMeta, type Store } from "@kova-feed/log";
import { parseHeader } from "@kova-feed/protocol";
import type { RelayCheckpoint } from "./checkpoint.ts";

/** Only the last request to Iggy can have arrived in part, and this is several times what one holds. */
const LOOK_BACK_OFFSETS = 20_000;
/** A relay that died since may have sent this many repeats from before the checkpoint. */
const REPEATS = 5_000;

/** The lsns beyond the checkpoint of which the topic holds an unmarked record. */
export async function unmarkedLsns(
  { records }: Store,
  origin: string,
  { generation, place }: RelayCheckpoint,
  signal: AbortSignal,
): Promise<Set<number>> {
  const lsns = new Set<number>();
  for (const partition of (await records.info({ signal }))?.partitions.keys() ?? []) {
    const log = records.log(partition);
    const { next } = offsetAfter(await log.last({ signal }));
    let passed = 0;
    for await (const { header, meta } of messagesBefore(log, next, LOOK_BACK_OFFSETS, signal)) {
      const position = parseHeader(header);
      if (position?.origin !== origin) continue;
      const isPassed = position.major <= place.lsn;
      if (position.generation < generation || (isPassed && ++passed > REPEATS)) break;
      if (!isPassed && !parseMeta(meta).transaction) lsns.add(position.major);
    }
  }
  return lsns;
}
