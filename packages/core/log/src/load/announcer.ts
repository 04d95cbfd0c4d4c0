// Tells a load's readers how it stands.

import type { Logger, Notice } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import { formatHeader, headerPrefix } from "../write/header.ts";
import { type QueuedNotice, queuedNotice, standaloneNotice } from "../write/queued-message.ts";
import type { CopyNotice } from "./forms.ts";
import type { Load } from "./stored.ts";

export interface AnnouncerOptions {
  origin: string;
  queue: { push(notice: QueuedNotice): void };
  logger: Logger;
}

type Announced = Pick<Load, "id" | "kind" | "form" | "requests" | "phase" | "attempt" | "chunks" | "total">;

export class Announcer {
  readonly #options: AnnouncerOptions;
  #count = 0;

  constructor(options: AnnouncerOptions) {
    this.#options = options;
  }

  announce(load: Announced, notice: Notice): void {
    const { queue, logger } = this.#options;
    const { kind } = notice;
    if (!load.form) logger.info({ notice }, `${kind} ${notice.ns}`);
    if (load.kind === "backfill") queue.push(standaloneNotice(notice, `${kind} ${load.id}`));
    else if (!load.form) this.tell(load, notice);
    else if (kind !== "backfill_resume")
      this.tell(load, { ...notice, kind: "copy", step: kind === "backfill_start" ? "start" : "end" });
  }

  /** Once for each request. */
  tell({ id, kind, requests, phase, attempt, chunks, total }: Announced, notice: Notice | CopyNotice): void {
    const { origin, queue } = this.#options;
    const mark = kind === "first" ? id : undefined;
    const last = phase === "over" || undefined;
    for (const request of requests) {
      const load = { id: request.name ?? request.id, mark, origin, attempt, chunks, total, last };
      // Each attempt is a generation, so readers drop a deposed relay's late notice, and miss none that it left unconfirmed.
      const header = formatHeader(headerPrefix(`h${id}`, attempt), ++this.#count, 0, clock.wallTime());
      queue.push(queuedNotice({ ...(notice as Notice), load }, header));
    }
  }
}
