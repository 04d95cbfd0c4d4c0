/**
 * What a copy knows of its feed beside the records. It decides from that whether the stored tables are of this feed at all.
 * Staging's feed often has production's names, and even its addresses, and a reload from it would replace production's rows.
 */

import { Redaction } from "@kova-feed/codec";
import { readCheckpoint } from "@kova-feed/group";
import { readLease } from "@kova-feed/lease";
import {
  type Deployment,
  latestSettings,
  type RelaySettings,
  readStoredRules,
  relayStateIn,
  type Store,
  updateRegister,
} from "@kova-feed/log";
import { FeedError, type FeedSection, type Problem } from "@kova-feed/protocol";
import { haveNoCommonMember, isSelected, matchesNamespace, randomText, readStored, Version } from "@kova-feed/runtime";
import { Type } from "@sinclair/typebox";
import type { Plan } from "./plan.ts";
import type { Head } from "./state.ts";

export interface Facts {
  /** It lasts until Iggy is wiped. */
  feedId: string;
  /** Whether the copy's group came here with `relay continue`. */
  isMoved: boolean;
  relays: { settings?: RelaySettings | undefined; deployment?: Deployment | undefined }[];
  redaction: Redaction;
}

const IdentitySchema = Type.Object({ v: Version, id: Type.String() });

export interface FactsSource {
  store: Store;
  group: string;
  /** The rules of the copy's own config, which apply beside those that the feed has stored. */
  redact?: FeedSection["redact"];
}

/** A process that has outlasted a wipe of Iggy gives the feed its `knownId` back. */
export async function readFacts({ store, group, redact }: FactsSource, knownId?: string): Promise<Facts> {
  const leases = await Promise.all((await store.list("relay")).map((name) => readLease(store.relay(name).lease)));
  const relays = leases.flatMap(({ value }) => (value ? [relayStateIn(value.checkpoint)] : []));
  const own = await readLease(store.register(store.group(group, 1).leases, 0));
  const redaction = new Redaction(redact);
  redaction.setOthers(await readStoredRules(store.redactionRules()));
  return {
    feedId: await feedIdIn(store, knownId ?? randomText(12)),
    isMoved: own.value !== undefined && readCheckpoint(own.value.checkpoint).first?.isMoved === true,
    relays: relays.map((relay) => ({ settings: latestSettings(relay), deployment: relay.deployment })),
    redaction,
  };
}

async function feedIdIn(store: Store, offered: string): Promise<string> {
  let id = offered;
  await updateRegister(store.identity(), "the feed's id", ({ value }) => {
    id = value === undefined ? offered : readStored(IdentitySchema, value, "id of the feed").id;
    return value === undefined ? { v: 1, id } : undefined;
  });
  return id;
}

export const isSharded = ({ relays }: Facts) => relays.some(({ deployment }) => deployment?.shards !== undefined);

/** What was known of the servers is kept while no relay says anything else. */
export function sourceOf({ feedId, relays }: Facts, known: Head["source"]): Head["source"] {
  const deployments = relays.flatMap(({ deployment }) => deployment ?? []);
  return { id: feedId, deployments: deployments.length > 0 ? deployments : (known?.deployments ?? []) };
}

/** Another Iggy is taken for a wiped one only if its relay reads the very same server. */
export function requireSameFeed({ feed, source }: Head, plan: Plan, facts: Facts, howToForget: string): void {
  const isSameName = feed === plan.feed;
  if (feed === "" || (isSameName && (!source || source.id === facts.feedId))) return;
  const known = source?.deployments ?? [];
  const present = facts.relays.flatMap(({ deployment }) => deployment ?? []);
  const copy = `The tables of the copy ${JSON.stringify(plan.name)}`;
  if (isSameName && known.length > 0 && present.length === 0) {
    const reason = `${copy} were filled through another Iggy, or before a wipe of this one, and no relay shows which.`;
    throw new FeedError("BUSY", reason, "Start `kova-feed relay`.");
  }
  const isAlike = facts.isMoved ? shareMember : isSameServer;
  const isSameDatabase = known.length === 0 || known.some((one) => present.some((other) => isAlike(one, other)));
  if (isSameDatabase && (isSameName || facts.isMoved)) return;
  const whose = isSameName ? "a feed of this name in another Iggy" : `the feed ${JSON.stringify(feed)}`;
  throw new FeedError(
    "BAD_CONFIG",
    `${copy} belong to ${whose}, and this one would replace their rows.`,
    `Give this copy another database or schema. Only if this feed is the other's successor, stop the other's copy and ${howToForget}`,
  );
}

const shareMember = (one: Deployment, other: Deployment) => !haveNoCommonMember(one.members, other.members);

function isSameServer(one: Deployment, other: Deployment): boolean {
  return one.primary && other.primary ? one.primary === other.primary : shareMember(one, other);
}

/** Why the relays do not give all of a collection's writes. Undefined too where that cannot be known. */
export function withheldByRelays({ relays }: Facts, ns: string): Problem | undefined {
  const publishes = ({ settings }: Facts["relays"][number]) => !settings || isSelected(settings, ns);
  const orLeaveOut = "or leave it out of the copy.";
  if (relays.length > 0 && !relays.some(publishes)) {
    const fix = `Check its include and exclude, ${orLeaveOut}`;
    return { code: "NOT_PUBLISHED", reason: `The relay does not publish ${ns}.`, fix };
  }
  if (!relays.some(({ settings }) => settings?.outbox.some((pattern) => matchesNamespace(pattern, ns))))
    return undefined;
  const reason = `${ns} is an outbox, whose deletes the relay does not publish.`;
  return { code: "NOT_PUBLISHED", reason, fix: `Take it out of the relay's outbox, ${orLeaveOut}` };
}
