/**
 * Decides which shards a resume point depends on. No I/O. A stream that is opened before a shard's removal cannot read that
 * shard: MongoDB 7.0 then leaves its writes out in silence. A cursor that was open already still reads them.
 */

import { isDeepStrictEqual } from "node:util";
import type { ClusterTime } from "../cluster-time.ts";
import type { ResumePoint } from "../resume-point.ts";

type Shards = NonNullable<ResumePoint["shards"]>;

export interface Shard {
  name: string;
  members: string[];
  /** When it was added. MongoDB also sets it on one of the remaining shards at each removal. */
  changedAt: ClusterTime;
}

/** `at` is no earlier than any change that it shows. */
export interface ShardList {
  shards: Shard[];
  at: ClusterTime;
}

export function storedShardsOf({ shards }: ShardList): Shards {
  const [changedAt = 0n] = shards.map((each) => each.changedAt).sort((a, b) => Number(b - a));
  return { names: shards.map(({ name }) => name), changedAt: String(changedAt) };
}

export class Membership {
  /** What a resume point stores. The object stays the same while nothing changes. */
  stored: Shards | undefined;
  /** A removal that the stream has yet to pass. `names` is empty for a shard that came and went unseen. */
  removal: { names: string[]; at: ClusterTime; after: Shards } | undefined;

  constructor(stored: Shards | undefined) {
    this.stored = stored;
  }

  see(list: ShardList): void {
    const present = storedShardsOf(list);
    const known = this.removal?.after ?? this.stored ?? present;
    const gone = known.names.filter((name) => !present.names.includes(name));
    const isMarked = list.shards.some(
      ({ name, changedAt }) => known.names.includes(name) && changedAt > BigInt(known.changedAt),
    );
    if (gone.length > 0 || isMarked) {
      const at = BigInt(present.changedAt) > BigInt(known.changedAt) ? BigInt(present.changedAt) : list.at;
      this.removal = { names: [...(this.removal?.names ?? []), ...gone], at, after: present };
    } else if (this.removal) this.removal.after = present;
    else if (!isDeepStrictEqual(present, this.stored)) this.stored = present;
  }

  /** True if a removal has thereby been passed. */
  passTo(through: ClusterTime): boolean {
    if (!this.removal || through < this.removal.at) return false;
    this.stored = this.removal.after;
    this.removal = undefined;
    return true;
  }
}
