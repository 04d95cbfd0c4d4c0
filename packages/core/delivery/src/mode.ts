import { FeedError } from "@kova-feed/protocol";
import { type Static, Type } from "@sinclair/typebox";
import type { Policy } from "./options.ts";

/** What a group began with and keeps. */
export const ModeSchema = Type.Object({
  wholeTransactions: Type.Optional(Type.Boolean()),
  exactlyOnce: Type.Optional(Type.Boolean()),
  /** The `when.ns` of a group that began with `from: "snapshot"`. */
  loaded: Type.Optional(Type.Array(Type.String())),
  /** The kind of program that the group is reserved for. */
  owner: Type.Optional(Type.String()),
});
export type Mode = Static<typeof ModeSchema>;

export function modeOf<Extra>(policy: Policy<Extra>, { loaded, owner }: Pick<Mode, "loaded" | "owner"> = {}): Mode {
  return {
    wholeTransactions: policy.wholeTransactions || undefined,
    exactlyOnce: policy.exactlyOnce && true,
    loaded,
    owner,
  };
}

export function requireMode(group: string, stored: Mode = {}, own: Mode = {}): void {
  if (stored.owner !== own.owner) {
    const whose = stored.owner === undefined ? "an ordinary listener" : JSON.stringify(stored.owner);
    const reason = `The group ${JSON.stringify(group)} was created by ${whose}, and no other kind of program may join it.`;
    throw new FeedError("BAD_OPTION", reason, "Use another name, or remove that group with `kova-feed groups delete`.");
  }
  const differing = (["wholeTransactions", "exactlyOnce"] as const).find((name) => !stored[name] !== !own[name]);
  if (!differing) return;
  const reason = `The group ${JSON.stringify(group)} began ${stored[differing] ? "with" : "without"} ${differing}, and keeps that.`;
  const fix = `${stored[differing] ? "Pass it" : "Leave it out"}, or start a group of another name. Empty what this one has built if that is to begin before now.`;
  throw new FeedError("BAD_OPTION", reason, fix);
}
