import { distance } from "fastest-levenshtein";

const MAX_LENGTH = 200;

/**
 * The name that `given` may be a slip for: in its capitals, its dashes or underscores, or a letter or two. Names that differ
 * only in their digits, such as `logs_2026` and `logs_2027`, are no slips for each other.
 */
export function nearestName(given: string, names: Iterable<string>): string | undefined {
  const plain = plainOf(given);
  let mostEdits = Math.min(2, Math.floor((plain.length + 1) / 4));
  let nearest: string | undefined;
  for (const name of names) {
    if (withoutDigits(name) === withoutDigits(given)) continue;
    const edits = editsBetween(plain, plainOf(name));
    if (edits > mostEdits) continue;
    nearest = name;
    mostEdits = edits - 1;
  }
  return nearest;
}

const plainOf = (name: string) =>
  name
    .slice(0, MAX_LENGTH)
    .toLowerCase()
    .replace(/[\s_-]/g, "");
const withoutDigits = (name: string) => name.replace(/\d/g, "");
const lettersOf = (name: string) => [...name].sort().join("");

/** Two letters that have changed places count as one edit. */
function editsBetween(one: string, other: string): number {
  const edits = distance(one, other);
  return edits === 2 && lettersOf(one) === lettersOf(other) ? 1 : edits;
}
