import type { Topic } from "@kova-feed/iggy";
import type { BackfillProgress } from "@kova-feed/protocol/internal";

type Witness = NonNullable<BackfillProgress["witness"]>;

/** A message by which this topic can later be told from a new one of the same name. Undefined while it is empty. */
export async function findWitness(topic: Topic): Promise<Witness | undefined> {
  for (const partition of (await topic.info())?.partitions.keys() ?? []) {
    const last = await topic.log(partition).last();
    if (last) return { partition, message: [last.offset, last.stamp] };
  }
  return undefined;
}

/** A witness that retention has removed is no sign of a wipe: readers may have had it in time. */
export async function isWiped(topic: Topic, { partition, message: [offset, stamp] }: Witness): Promise<boolean> {
  const log = topic.log(partition);
  const [found] = await log.poll({ offset }, 1);
  if (found) return found.offset === offset && found.stamp !== stamp;
  return (await log.describe()).currentOffset < Math.max(1, offset);
}
