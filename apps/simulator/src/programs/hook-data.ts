// What the hook's server shows of its documents: in a write, and in a scan.

import { lsnAt } from "@kova-feed/change-stream";
import type { Write } from "@kova-feed/codec";
import type { PublisherOptions } from "@kova-feed/publisher";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import { comesAfter, DB, type Entry, NS, typed, typedId, withSecret } from "../servers/oplog.ts";
import type { World } from "../world.ts";

export function writeFor({ plan, mongo }: World, { op, id, before, after }: NonNullable<Entry["write"]>): Write {
  if (!plan.bank?.scans) return { op, ns: NS, id, before: withSecret(before), after: withSecret(after) };
  return {
    op,
    ns: `${DB}.${mongo.oplog.collectionOf(id)}`,
    id: typedId(id),
    before: typed(before),
    after: typed(after),
  };
}

/** A scan may take a while before it reads, and after, and may give fewer documents than it is asked for. */
export function readsOf(
  { mongo, dice }: World,
  process: SimulatedProcess,
): Pick<PublisherOptions, "scan" | "collections"> {
  const { oplog } = mongo;
  const delay = () => process.sleep(dice.between(0, dice.pick([1, 1, 30, 600])));
  return {
    collections: () => [...new Set([...oplog.documents.keys()].map((id) => `${DB}.${oplog.collectionOf(id)}`))],
    async scan({ ns, after, limit }) {
      await delay();
      const documents = oplog
        .documentsIn(ns)
        .flatMap((document) => typed(document) ?? [])
        .filter(({ _id }) => after === undefined || comesAfter(_id, after))
        .sort((one, other) => (comesAfter(one._id, other._id) ? 1 : -1))
        .slice(0, Math.min(limit, dice.pick([10, 10, 100])));
      const lsn = lsnAt(oplog.now);
      await delay();
      return { documents, lsn };
    },
  };
}
