/**
 * Decides which condition may follow the one that a group has stored. One that shares no collection with it is most likely
 * a slip, or another program with the same group name, and would pass all that waits for the group. So it is refused,
 * unless the group was paused for it.
 */

import { type Collections, namesOf, shareCollection } from "@kova-feed/condition";
import type { MemberCondition } from "@kova-feed/lease";
import { FeedError } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";
import type { Policy } from "./options.ts";

export interface GroupTerms {
  group: string;
  /** Whatever decides which changes a member wants, besides `when`. */
  besidesWhen: string | boolean;
  /** How to move the group to other collections on purpose. */
  howToMove: string;
  isPaused?(checkpoint: unknown): boolean;
  /** Throws if this member may not follow a condition that was limited to these collections. */
  requireAfter?(stored: readonly string[]): void;
}

export function moveByPausing(group: string): string {
  const name = JSON.stringify(group);
  return `run \`kova-feed groups pause ${name}\`, replace its members, and run \`kova-feed groups resume ${name}\``;
}

/** Undefined if the two share a collection. */
export function refusalOfCollections(
  { group, howToMove }: Pick<GroupTerms, "group" | "howToMove">,
  stored: Collections,
  wanted: Collections,
): FeedError | undefined {
  if (!stored || !wanted || shareCollection(stored, wanted)) return undefined;
  const reason = `The group ${JSON.stringify(group)} reads ${namesOf(stored)}, and this member wants only ${namesOf(wanted)}.`;
  const fix = `Check the names, or give this program a group of its own. To move the group on purpose, ${howToMove}.`;
  return new FeedError("BAD_CONDITION", reason, fix);
}

export function memberCondition<Extra>(policy: Policy<Extra>, terms: GroupTerms): MemberCondition {
  const { collections, whenText, hosting } = policy;
  /** The digest of the condition that the group had while this member saw it paused. */
  let pausedWith: string | undefined;
  return {
    digest: digestOf(`${terms.besidesWhen} ${whenText}${hosting?.terms ?? ""}`).slice(0, 16),
    collections,
    isPaused: terms.isPaused,
    isWanted: hosting?.isWanted,
    admit(stored, checkpoint) {
      if (stored.collections) terms.requireAfter?.(stored.collections);
      if (terms.isPaused?.(checkpoint)) pausedWith = stored.digest;
      const refusal = refusalOfCollections(terms, stored.collections, collections);
      if (refusal && pausedWith !== stored.digest) throw refusal;
    },
  };
}
