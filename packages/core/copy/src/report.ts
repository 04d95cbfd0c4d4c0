// What `status` says of a copy. No I/O.

import { namesOf } from "@kova-feed/condition";
import type { OwnReport } from "@kova-feed/delivery";
import { needsLoad } from "./loads.ts";
import type { Plan } from "./plan.ts";
import { problemIn, slipsIn, warningsIn } from "./problems.ts";
import { activeTables, isListing, type State, type Table } from "./state.ts";

const PACE_OVER_MS = 30_000;
const SAMPLE_EVERY_MS = 250;

/** How fast the loads have lately gone. */
export class Pace {
  #samples: { done: number; atMs: number }[] = [];

  add(done: number, atMs: number): void {
    if (done < (this.#samples.at(-1)?.done ?? 0)) this.#samples = [];
    if (done === 0 || atMs - (this.#samples.at(-1)?.atMs ?? -Infinity) < SAMPLE_EVERY_MS) return;
    this.#samples = [...this.#samples.filter((sample) => atMs - sample.atMs < PACE_OVER_MS), { done, atMs }];
  }

  secondsFor(count: number): number | undefined {
    const first = this.#samples[0];
    const last = this.#samples.at(-1);
    if (!first || !last || last.done <= first.done || count < 0) return undefined;
    return Math.ceil((count * (last.atMs - first.atMs)) / (last.done - first.done) / 1000);
  }
}

export const doneIn = ({ loads }: State) => loads.reduce((sum, { done }) => sum + done, 0);

export function reportOf(state: State, plan: Plan, pace: Pace, nowMs: number): OwnReport {
  const tables = activeTables(state);
  const slips = slipsIn(state, plan, tables);
  const frozenAtMs = tables.reduce(
    (least, { work }) => Math.min(least, ("asOfMs" in work && work.asOfMs) || least),
    nowMs,
  );
  const doing = doingIn(state, tables);
  const done = doneIn(state);
  const total = state.loads.reduce((sum, load) => sum + load.total, 0);
  return {
    problem: problemIn(state, slips),
    warnings: warningsIn(state, slips),
    lagSeconds: Math.ceil((nowMs - frozenAtMs) / 1000),
    progress: doing
      ? { doing: doing.slice(0, 500), done, total, secondsLeft: pace.secondsFor(total - done) }
      : undefined,
  };
}

function doingIn(state: State, tables: readonly Table[]): string | undefined {
  const busy = tables.filter((table) => !table.obstacle && (table.work.phase !== "following" || table.owesHistory));
  const read = state.loads.find(({ reading }) => reading)?.reading?.ns;
  const first = busy.find(({ ns }) => ns === read) ?? busy.find(needsLoad) ?? busy[0];
  if (!first) return isListing(state) ? "listing the collections" : undefined;
  const alike = busy.filter(({ work }) => work.phase === first.work.phase).map(({ ns }) => ns);
  return `${verbFor(first)} ${read ?? namesOf(alike)}`;
}

function verbFor({ work: { phase } }: Table): string {
  if (phase === "checking" || phase === "comparing") return "verifying";
  return phase === "reloading" || phase === "merging" ? phase : "loading";
}
