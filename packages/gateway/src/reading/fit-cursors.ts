import type { StoredPartitionCursor, Topic } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { AT_START } from "./cursor-text.ts";

/** One cursor for each of the `partitions` that the gateway knows the topic to have. */
export async function fitTo(
  cursors: readonly StoredPartitionCursor[],
  partitions: number,
  topic: Topic,
): Promise<StoredPartitionCursor[]> {
  const [first = AT_START] = cursors;
  // A partition that the cursor does not know of came later, and is read from its start.
  const added = { records: AT_START.records, notices: first.notices };
  const fitted = Array.from({ length: partitions }, (_, partition) => cursors[partition] ?? added);
  if (cursors.length <= partitions) return fitted;
  if (((await topic.info())?.partitions.length ?? 0) > partitions)
    throw new FeedError("BUSY", "This gateway has not found the topic's new partitions yet.", "Try again.");
  // The rest went with a wipe. A cursor that no log has makes the first partition report that.
  if (cursors.slice(partitions).some(({ records }) => records.next > 0))
    fitted[0] = { ...first, records: { next: 2 ** 48, stamp: 1, marks: [] } };
  return fitted;
}
