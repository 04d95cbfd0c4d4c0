// Decides which notices belong in one document's history. An id names no collection, so its records tell which it is in.

import { concerns, isGapOfOthers } from "@kova-feed/condition";
import type { Notice } from "@kova-feed/protocol";

export class DocumentNotices {
  readonly #patterns: readonly string[] | undefined;
  readonly #collections: Set<string>;

  /** `patterns` are those of `--ns`. */
  constructor(patterns: readonly string[] | undefined) {
    this.#patterns = patterns;
    this.#collections = new Set(patterns?.filter((pattern) => !pattern.endsWith(".*")));
  }

  seenIn(ns: string): void {
    if (concerns({ kind: "drop", lsn: 0, ns }, this.#patterns)) this.#collections.add(ns);
  }

  /** Call it for each notice in turn: it follows the document through a rename. */
  admits(notice: Notice): boolean {
    const known = [...this.#collections];
    // Until the document has been seen, it may be in any collection.
    if (notice.kind === "gap") return !isGapOfOthers(notice, known.length > 0 ? known : this.#patterns);
    if (notice.to !== undefined && this.#collections.has(notice.ns ?? "")) this.seenIn(notice.to);
    return concerns(notice, known);
  }
}
