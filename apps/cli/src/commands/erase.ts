/**
 * Removes deleted documents from every dead letter and history. Dead letters go first: `--when` finds a document by any of its
 * records, and the history has most of them, so a run after a crash finds the same documents.
 */

import { GroupAdmin, groupReports } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import { CopiedCollection, idTextOf } from "@kova-feed/postgres/erase";
import { FeedError, type FeedRecord, type FeedSection, isNamespacePattern } from "@kova-feed/protocol";
import { type Call, withStore } from "../call.ts";
import { catchUp } from "../erase/catch-up.ts";
import { Choice } from "../erase/choice.ts";
import { earlierNamesOf } from "../erase/earlier-names.ts";
import { linesOf, type Receipt, whatRemains } from "../erase/receipt.ts";
import { refuseLiving, refuseSlip, refuseUnknownCopies } from "../erase/refusals.ts";
import { print, printJson } from "../output.ts";

interface EraseOptions {
  ns: string;
  id?: string;
  when?: string;
  yes?: boolean;
}

interface Holders {
  groups: Map<string, GroupAdmin>;
  /** For each copy, one under each name that the collection has had. */
  copies: CopiedCollection[];
}

export async function erase(call: Call, options: EraseOptions): Promise<void> {
  if (!isNamespacePattern(options.ns) || options.ns.endsWith(".*"))
    throw new FeedError("BAD_OPTION", "--ns is not one collection.", "Write it like shop.customers.");
  const choice = new Choice(options);
  const config = call.readConfig();
  const copies = (config.copy ?? []).map(({ name }) => new CopiedCollection(config, name, options.ns));
  const receipt = await withStore(call, async (store) => {
    const groups = new Map<string, GroupAdmin>();
    for (const name of await store.list("group")) groups.set(name, await GroupAdmin.open(store, name, call.logger));
    await refuseUnknownCopies(groups, config);
    return await eraseFrom({ groups, copies }, store, config, choice, options);
  }).finally(() => Promise.all(copies.map((copy) => copy[Symbol.asyncDispose]())));
  await (call.json ? printJson(receipt) : print(...linesOf(receipt)));
}

async function eraseFrom(
  holders: Holders,
  store: Store,
  config: FeedSection,
  choice: Choice,
  { ns, id, yes = false }: EraseOptions,
): Promise<Receipt> {
  const { groups, copies } = holders;
  const followers = copies.filter(({ isFollowed }) => isFollowed).map(({ name }) => `copy-${name}`);
  const running = followers.filter((name) => groups.has(name));
  if (running.length > 0) await catchUp(store, running);
  const names = new Set([ns, ...(await earlierNamesOf(store, ns))]);
  const known = await findTables(copies, config, names);
  for (const each of await findIds(holders, names, choice)) known.add(each);
  const ids = [...choice.ids];
  const held = [...names].filter((name) => name === ns || known.has(name));
  const inMongo = await refuseLiving(copies, config, held, ids);
  refuseSlip(ns, [...known, ...inMongo]);

  const isErased = (record: FeedRecord) => names.has(record.ns) && choice.ids.has(idTextOf(record.id));
  const removed = await findHeld(holders, ids, isErased);
  if (yes) {
    for (const admin of groups.values()) await admin.erase(isErased);
    for (const copy of copies) await copy.erase(ids);
  }
  const { retentionSeconds } = (await store.records.info()) ?? {};
  const behind = (await groupReports(store)).filter(({ lagSeconds }) => lagSeconds > 0);
  return {
    erased: yes,
    at: new Date().toISOString(),
    ns,
    ids: id === undefined ? ids : [id],
    removed,
    remains: whatRemains(store.records.name, retentionSeconds, Date.now()),
    groupsBehind: behind.map(({ name }) => name),
  };
}

/** Adds to `copies` those under the collection's earlier names. Gives every collection that a copy has had. */
async function findTables(copies: Holders["copies"], config: FeedSection, names: ReadonlySet<string>) {
  const known = new Set<string>();
  for (const copy of [...copies]) {
    for (const ns of await copy.findTables()) {
      known.add(ns);
      if (ns === copy.ns || !names.has(ns)) continue;
      const earlier = new CopiedCollection(config, copy.name, ns);
      copies.push(earlier);
      await earlier.findTables();
    }
  }
  return known;
}

/** Adds them to the choice. Gives each collection that a letter is of. */
async function findIds({ groups, copies }: Holders, names: ReadonlySet<string>, choice: Choice): Promise<Set<string>> {
  const known = new Set<string>();
  for (const admin of groups.values()) {
    for await (const { record } of admin.heldRecords()) {
      known.add(record.ns);
      if (names.has(record.ns)) choice.consider(record, idTextOf(record.id));
    }
  }
  for (const copy of choice.searchesHistory ? copies : [])
    for await (const { id, record } of copy.history()) choice.consider(record, id);
  choice.refuseSlip();
  return known;
}

async function findHeld(
  { groups, copies }: Holders,
  ids: readonly string[],
  isErased: (record: FeedRecord) => boolean,
): Promise<Receipt["removed"]> {
  const removed: Receipt["removed"] = { deadLetters: [], history: [] };
  for (const [group, admin] of groups) {
    const letters = new Map<string, boolean>();
    for await (const { id, isListed, record } of admin.heldRecords()) if (isErased(record)) letters.set(id, isListed);
    for (const [id, waiting] of letters) removed.deadLetters.push({ group, id, waiting });
  }
  for (const copy of copies) {
    const rows = await copy.countHistory(ids);
    if (copy.tables.history) removed.history.push({ copy: copy.name, table: copy.tables.history, rows });
  }
  return removed;
}
