import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Child, type RawFeed } from "@kova-feed/testkit";
import { expectInTopic, type leaveCheckpoint, resultOf } from "./arena.ts";
import type { Job, Measurement } from "./contestants/meter.ts";

/** The relay of another commit. It leaves its own checkpoints, since it may not know this one's. */
export interface OtherCheckout {
  leaveCheckpoint: typeof leaveCheckpoint;
  relayInto(feed: RawFeed, job: Job): Promise<Measurement>;
}

export async function otherCheckout(directory: string): Promise<OtherCheckout> {
  const built = resolve(directory, "apps/bench/dist");
  if (!existsSync(built)) throw new Error(`${directory} is no built checkout. Run \`npm run setup\` in it.`);
  return {
    leaveCheckpoint: (await import(pathToFileURL(`${built}/arena.js`).href)).leaveCheckpoint,
    async relayInto(feed, job) {
      const child = new Child([`${built}/contestants/relay.js`, JSON.stringify({ ...job, config: feed.config })]);
      const measured = await resultOf(child, job.events);
      await expectInTopic(feed, job.events);
      return measured;
    },
  };
}
