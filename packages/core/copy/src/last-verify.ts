// Decides what `status` remembers of a `verify`. No I/O.

import type { LastVerify } from "@kova-feed/group";
import { isRight, type TableVerdict } from "./verdicts.ts";

export type Finding = Omit<LastVerify, "at">;

export const FAILED: Finding = { result: "failed", rows: 0 };

export function findingOf(
  { right, repaired, tables }: { right: boolean; repaired: boolean; tables: readonly TableVerdict[] },
  wasRepair: boolean,
): Finding {
  const rows = tables.reduce((sum, each) => sum + each.missing.count + each.extra.count + each.different.count, 0);
  if (right) return { result: "right", rows };
  if (repaired) return { result: "repaired", rows };
  const hasWrongRows = !wasRepair && !tables.every(isRight);
  return { result: hasWrongRows ? "wrong" : "failed", rows };
}

/** A look at some tables can show that the copy is wrong, but must not replace what is known of the others. */
export function isOfWholeCopy({ result }: Finding, collections: readonly string[] | undefined): boolean {
  return collections === undefined || result === "wrong";
}
