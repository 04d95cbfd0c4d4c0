// What stops an erasure before it has changed anything.

import type { GroupAdmin } from "@kova-feed/group";
import type { CopiedCollection } from "@kova-feed/postgres/erase";
import { FeedError, type FeedSection } from "@kova-feed/protocol";
import { nearestName } from "@kova-feed/runtime";
import { lookInMongo } from "./in-mongo.ts";

const refusal = (why: string, fix: string) => new FeedError("REFUSED", `Nothing was erased. ${why}`, fix);

/** Its history would stay, under a receipt that says otherwise. */
export async function refuseUnknownCopies(groups: ReadonlyMap<string, GroupAdmin>, config: FeedSection): Promise<void> {
  const configured = (config.copy ?? []).map(({ name }) => `copy-${name}`);
  for (const [group, admin] of groups) {
    if (configured.includes(group) || !(await admin.isOfCopy())) continue;
    const name = JSON.stringify(group.replace(/^copy-/, ""));
    const fix = `Add its [[feed.copy]] to this config. If its tables are gone for good, run \`kova-feed groups delete ${group}\`.`;
    throw refusal(`The feed has the copy ${name}, which this config lacks.`, fix);
  }
}

/** The letters and the history of a document that still exists are needed. Gives the collections that MongoDB has beside it. */
export async function refuseLiving(
  copies: readonly CopiedCollection[],
  { relay }: FeedSection,
  names: readonly string[],
  ids: readonly string[],
): Promise<string[]> {
  const known: string[] = [];
  for (const ns of names) {
    const { collections = [], stillThere } = relay ? await lookInMongo(relay, ns, ids) : {};
    if (stillThere)
      throw refusal(`MongoDB still has the document ${stillThere.slice(0, 100)} in ${ns}.`, "Delete it there first.");
    known.push(...collections);
  }
  for (const copy of copies) {
    const [held] = await copy.holds(ids);
    if (held === undefined) continue;
    const fix = copy.isFollowed
      ? "Delete it in MongoDB first. If it is gone there, run `kova-feed verify --repair`."
      : `The copy no longer follows ${copy.ns}, so delete that row by hand.`;
    throw refusal(`The table ${copy.tables.rows} still has the document ${JSON.stringify(held.slice(0, 100))}.`, fix);
  }
  return known;
}

/** A slip would pass for success. */
export function refuseSlip(ns: string, known: readonly string[]): void {
  const meant = known.includes(ns) ? undefined : nearestName(ns, known);
  if (meant) throw new FeedError("NOT_FOUND", `Nothing is known of a collection ${ns}.`, `Did you mean ${meant}?`);
}
