import { rawFeed, scratchDirectory, startIggy } from "@kova-feed/testkit";
import { enter, interleave, type Plan, resultOf, scaled } from "../arena.ts";
import { type Row, rowsOf } from "../rows.ts";

type Result = { hookMs: number; stringifyMs: number; events: number };

export async function hook(plan: Plan): Promise<Row[]> {
  await using iggy = await startIggy();
  const run = (state: "idle" | "loading" | "off") => async () => {
    await using feed = await rawFeed(iggy);
    using spool = scratchDirectory();
    const config = { ...feed.config, spool_dir: spool.path, enabled: state !== "off" };
    const job = { config, events: scaled(plan, 20_000), isLoading: state === "loading" };
    return await resultOf<Result>(enter("hook", job));
  };
  const {
    idle = [],
    loading = [],
    off = [],
  } = await interleave(plan, { idle: run("idle"), loading: run("loading"), off: run("off") });
  const hookMicros = (results: Result[]) => results.map(({ hookMs, events }) => (hookMs * 1000) / events);
  return [
    ...rowsOf("Hook, 1 KB update", "µs", {
      "JSON.stringify": idle.map(({ stringifyMs, events }) => (stringifyMs * 1000) / events),
      committed: hookMicros(idle),
    }),
    ...rowsOf("Hook, committed", "µs", {
      "with no load": hookMicros(idle),
      "during a first load": hookMicros(loading),
      "with the feed off": hookMicros(off),
    }),
  ];
}
