import type { WorkProgress } from "@kova-feed/lease";
import type { Logger } from "@kova-feed/protocol";
import { printable } from "@kova-feed/runtime";
import { duration } from "./output.ts";

const BAR_WIDTH = 20;
const LOG_EVERY_MS = 5_000;
const CLEAR_LINE = "\r\x1b[K";

export function progressText({ doing, done, total, secondsLeft }: WorkProgress): string {
  if (done + total === 0) return doing;
  // A commit hook does not know the size of a collection.
  if (total === 0) return `${doing} (${done} so far)`;
  return `${doing} (${done} of about ${total}${secondsLeft === undefined ? "" : `, ${duration(secondsLeft)} left`})`;
}

/** A bar on a terminal, and otherwise a log line now and then. */
export class ProgressLine implements Disposable {
  readonly #logger: Logger;
  #loggedAtMs = -Infinity;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** `fields` go into the log line. */
  show(progress: WorkProgress, fields: object = progress): void {
    // The total is an estimate, so it never says 100%.
    const share = Math.min(0.99, progress.done / Math.max(1, progress.total));
    const bar = "#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
    const gauge = progress.total > 0 ? `[${bar}] ${Math.floor(share * 100)}%  ` : "";
    const text = printable(gauge + progressText(progress));
    // The cursor goes back to the start, so that a log line takes the bar's place.
    if (process.stderr.isTTY)
      process.stderr.write(`${CLEAR_LINE}${text.slice(0, (process.stderr.columns || 200) - 1)}\r`);
    else if (performance.now() - this.#loggedAtMs >= LOG_EVERY_MS) {
      this.#loggedAtMs = performance.now();
      this.#logger.info(fields, text);
    }
  }

  [Symbol.dispose](): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}
