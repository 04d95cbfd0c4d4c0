// The faults that only the copy has. Each that makes it reload ends with a `verify`.

import { nowMs, until } from "@kova-feed/testkit";
import type { Db } from "mongodb";
import type { Fault } from "../strike.ts";
import type { Bank } from "./bank.ts";
import type { Warehouse } from "./warehouse.ts";

/** One meets work if a transfer was committed while it lasted. */
function onCopy(strike: (warehouse: Warehouse, source: Db, bank: Bank) => Promise<unknown>): Fault {
  return async (rig) => {
    const bank = rig.bank as Bank;
    const [atMs, before] = [nowMs(), bank.transfers];
    await strike(bank.warehouse as Warehouse, rig.mongo.client.db("check"), bank);
    await bank.flowing();
    return { atMs, hit: bank.transfers > before };
  };
}

const withReload = (strike: (warehouse: Warehouse, source: Db) => Promise<unknown>) =>
  onCopy((warehouse, source) => strike(warehouse, source).then(() => warehouse.verify()));

async function replaceNotes(warehouse: Warehouse, source: Db): Promise<void> {
  await warehouse.writeNotes("drafts");
  await source.renameCollection("drafts", "notes", { dropTarget: true });
}

export const COPY_FAULTS: Record<string, Fault> = {
  "kill -9 the copy": onCopy((warehouse) => warehouse.killActiveCopy()),
  "freeze the copy": onCopy(async (warehouse, _, bank) => {
    const { process } = await warehouse.activeCopy();
    process.kill("SIGSTOP");
    await bank.flowing().finally(() => process.kill("SIGCONT"));
  }),
  "drop a copied collection": withReload(async (warehouse, source) => {
    await source.dropCollection("notes");
    await warehouse.writeNotes("notes");
  }),
  "rename a collection over a copied one": withReload(replaceNotes),
  "rename a copied collection away": withReload(async (warehouse, source) => {
    await source.renameCollection("notes", "old", { dropTarget: true });
    await warehouse.verify();
    await warehouse.writeNotes("notes");
  }),
  "kill -9 the copy during a reload": withReload(async (warehouse, source) => {
    await replaceNotes(warehouse, source);
    await until("the copy reloads", () => warehouse.isLoading());
    await warehouse.killActiveCopy();
  }),
};
