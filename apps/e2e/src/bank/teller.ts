// One member of a group of tellers, as a process that can be killed.

import { listen } from "@kova-feed/listener";
import { postingOf } from "@kova-feed/testkit";
import { ACCOUNTS_NS } from "./accounts.ts";
import { openBooks } from "./books.ts";
import type { TellerPlan } from "./branch.ts";

const { kind, url, group, config, leaseMs, without }: TellerPlan = JSON.parse(process.argv[2] ?? "");
const books = openBooks(kind, url);
const txOf = (context: object) => (context as { tx?: unknown }).tx;

const listener = await listen({
  ...{ config, group, leaseMs },
  when: { ns: ACCOUNTS_NS },
  // Without it, as before it existed: the group starts from now, and someone runs a backfill.
  ...(without === "snapshot" ? { snapshots: true } : { from: "snapshot" }),
  wholeTransactions: without !== "wholeTransactions",
  ...(without !== "exactlyOnce" && { exactlyOnce: books.target }),
  onBatch(changes, context) {
    const differences = new Map<string, number>();
    for (const { account, before, after } of changes.map(postingOf)) {
      differences.set(account, (differences.get(account) ?? 0) + after - before);
    }
    const total = [...differences.values()].reduce((sum, difference) => sum + difference);
    const call = Math.max(...changes.map(({ snapshot, after }) => (snapshot ? 0 : Number(after?.call ?? 0))));
    return books.add(group, { total, call }, differences, txOf(context));
  },
  onNotice({ kind }, context) {
    const sums = { loaded: Number(kind === "backfill_end"), gaps: Number(kind === "gap") };
    return books.add(group, sums, new Map(), txOf(context));
  },
});
console.log("joined");
process.once("SIGTERM", () => listener.stop());
await listener.done;
process.exit();
