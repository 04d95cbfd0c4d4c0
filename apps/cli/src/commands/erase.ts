/**
 * Removes deleted documents from every dead letter and history. Dead letters go first: `--when` finds a document by any of its
 * records, and the history has most of them, so a run after a crash finds the same documents.
 */

import { compileCondition, idMatcher, parseWhen, spellingsOf } from "@kova-feed/condition";
import { GroupAdmin, groupReports } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import { CopiedCollection, idTextOf } from "@kova-feed/postgres/erase";
import { FeedError, type FeedRecord, type FeedSection, isNamespacePattern, type Json } from "@kova-feed/protocol";
import { nearestName, parseJson } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { catchUp } from "../erase/catch-up.ts";
import { lookInMongo } from "../erase/in-mongo.ts";
import { linesOf, type Receipt, whatRemains } from "../erase/receipt.ts";
import { print, printJson } from "../output.ts";

interface EraseOptions {
  ns: string;
  id?: string;
  when?: string;
  yes?: boolean;
}

const MOST_DOCUMENTS = 100_000;

/** Which documents are meant. Ids are as a copy's column `id` spells them. */
interface Choice {
  ids: Set<string>;
  matches(record: FeedRecord): boolean;
  searchesHistory: boolean;
}

interface Holders {
  groups: Map<string, GroupAdmin>;
  copies: readonly CopiedCollection[];
}

export async function erase(call: Call, options: EraseOptions): Promise<void> {
  const choice = choiceOf(options);
  const config = call.readConfig();
  const copies = (config.copy ?? []).map(({ name }) => new CopiedCollection(config, name, options.ns));
  const receipt = await withStore(call, async (store) => {
    const groups = new Map<string, GroupAdmin>();
    for (const name of await store.list("group")) groups.set(name, await GroupAdmin.open(store, name, call.logger));
    return await eraseFrom({ groups, copies }, store, config, choice, options);
  }).finally(() => Promise.all(copies.map((copy) => copy[Symbol.asyncDispose]())));
  await (call.json ? printJson(receipt) : print(...linesOf(receipt)));
}

function choiceOf({ ns, id, when }: EraseOptions): Choice {
  if (!isNamespacePattern(ns) || ns.endsWith(".*"))
    throw new FeedError("BAD_OPTION", "--ns is not one collection.", "Write it like shop.customers.");
  if (id !== undefined && when === undefined) {
    const isMeant = idMatcher(id);
    const parsed = parseJson(id) as Json | undefined;
    const ids = new Set([...spellingsOf(id), ...(parsed === undefined ? [] : [idTextOf(parsed)])]);
    return { ids, matches: (record) => isMeant(record.id), searchesHistory: false };
  }
  if (id !== undefined || when === undefined)
    throw new FeedError("BAD_OPTION", "erase needs to know which documents.", "Give either --id or --when.");
  const test = compileCondition(parseWhen(when));
  return { ids: new Set(), matches: (record) => test(record) === true, searchesHistory: true };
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
  const known = new Set<string>();
  for (const copy of copies) for (const each of await copy.findTables()) known.add(each);
  const ids = await findIds(holders, ns, choice, known);
  await refuseLiving(copies, config, ns, ids, known);

  const isErased = (record: FeedRecord) => record.ns === ns && choice.ids.has(idTextOf(record.id));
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

/** Adds them to the choice, and each collection that a letter is of to `known`. */
async function findIds({ groups, copies }: Holders, ns: string, choice: Choice, known: Set<string>): Promise<string[]> {
  const add = (id: string) => {
    if (choice.ids.add(id).size <= MOST_DOCUMENTS) return;
    throw new FeedError("TOO_LARGE", `--when matches over ${MOST_DOCUMENTS} documents.`, "Erase them in parts.");
  };
  for (const admin of groups.values()) {
    for await (const { record } of admin.heldRecords()) {
      known.add(record.ns);
      if (record.ns === ns && choice.matches(record)) add(idTextOf(record.id));
    }
  }
  for (const copy of choice.searchesHistory ? copies : [])
    for await (const { id, record } of copy.history()) if (choice.matches(record)) add(id);
  return [...choice.ids];
}

/** The letters and the history of a document that still exists are needed. So is a look at the name, or a slip would pass for success. */
async function refuseLiving(
  copies: Holders["copies"],
  { relay }: FeedSection,
  ns: string,
  ids: readonly string[],
  known: ReadonlySet<string>,
): Promise<void> {
  const refusal = (why: string, fix: string) => new FeedError("REFUSED", `Nothing was erased. ${why}`, fix);
  const { collections = [], stillThere } = relay ? await lookInMongo(relay, ns, ids) : {};
  if (stillThere)
    throw refusal(`MongoDB still has the document ${stillThere.slice(0, 100)}.`, "Delete it there first.");
  for (const copy of copies) {
    const [held] = await copy.holds(ids);
    if (held === undefined) continue;
    const fix = copy.isFollowed
      ? "Delete it in MongoDB first. If it is gone there, run `kova-feed verify --repair`."
      : `The copy no longer follows ${ns}, so delete that row by hand.`;
    throw refusal(`The table ${copy.tables.rows} still has the document ${JSON.stringify(held.slice(0, 100))}.`, fix);
  }
  const names = [...known, ...collections];
  const meant = names.includes(ns) ? undefined : nearestName(ns, names);
  if (meant) throw new FeedError("NOT_FOUND", `Nothing is known of a collection ${ns}.`, `Did you mean ${meant}?`);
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
