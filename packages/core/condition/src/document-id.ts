import type { Json } from "@kova-feed/protocol";
import { parseJson, printable } from "@kova-feed/runtime";

const OBJECT_ID = /^(?:ObjectId\(|\{\s*"\$oid":\s*)["']?([\da-f]{24})["']?\s*[)}]$|^([\da-f]{24})$/i;

const printed = (id: Json) => printable(typeof id === "string" ? id : JSON.stringify(id));

/** As the commands print an id: bare or as JSON. An ObjectId may also be written as the shell and the documents spell it, or in capitals. */
export function spellingsOf(typed: string): string[] {
  const parsed = parseJson(typed) as Json | undefined;
  const hex = OBJECT_ID.exec(typed)?.slice(1).join("").toLowerCase();
  return [typed, hex ?? typed, parsed === undefined ? typed : parsed].map(printed);
}

/** Gives the test of whether a record's `id` is the one that a person typed. */
export function idMatcher(typed: string): (id: Json) => boolean {
  const spellings = spellingsOf(typed);
  return (id) => spellings.includes(printed(id));
}
