import { fileURLToPath } from "node:url";
import { startRelay } from "@kova-feed/mongo";
import type { FeedSection } from "@kova-feed/protocol";
import {
  Child,
  type Iggy,
  type Mongo,
  type RawFeed,
  type ReplicaSet,
  rawFeed,
  startIggy,
  startMongo,
  until,
} from "@kova-feed/testkit";
import type { Job, Measurement } from "./contestants/meter.ts";

export interface Plan {
  /** 1 is the published size. */
  scale: number;
  repeats: number;
}

export const scaled = ({ scale }: Plan, count: number): number => Math.max(8, Math.round((count * scale) / 8) * 8);

/** Servers that nothing else has used. */
export interface Arena<Database extends Mongo = Mongo> extends AsyncDisposable {
  mongo: Database;
  iggy: Iggy;
  /** A new topic, with a relay's default settings. */
  feed(more?: FeedSection): Promise<RawFeed>;
}

const MONGO_OPTIONS = { cacheGb: 4, args: ["--oplogSize", "8000"] };

export async function arenaAround<Database extends Mongo>(starting: Promise<Database>): Promise<Arena<Database>> {
  const [mongo, iggy] = await Promise.all([starting, startIggy()]);
  const feeds: RawFeed[] = [];
  return {
    mongo,
    iggy,
    async feed(more) {
      const feed = await rawFeed(iggy, { relay: { uri: mongo.uri }, ...more });
      feeds.push(feed);
      return feed;
    },
    [Symbol.asyncDispose]: async () =>
      void (await Promise.all([...feeds, mongo, iggy].map((each) => each[Symbol.asyncDispose]()))),
  };
}

export const openArena = (): Promise<Arena<Mongo & ReplicaSet>> => arenaAround(startMongo(MONGO_OPTIONS));

/** Leaves a checkpoint at the present, so that the next relay has everything later as its backlog. */
export async function leaveCheckpoint(config: FeedSection): Promise<void> {
  await using relay = startRelay({ config });
  await Promise.race([relay.done, until("the relay publishes", () => relay.status().state === "publishing")]);
}

/** Each contestant is a process of its own, so that its CPU and memory are its own. */
export function enter(contestant: string, job: Job): Child {
  return new Child([fileURLToPath(new URL(`contestants/${contestant}.js`, import.meta.url)), JSON.stringify(job)]);
}

export async function resultOf<Result = Measurement>(child: Child, events?: number): Promise<Result> {
  if ((await child.ended) !== 0) throw new Error(`A contestant failed:\n${child.stderr.slice(-3_000)}`);
  const result = JSON.parse(child.lines.at(-1) ?? "");
  if (events !== undefined && result.events !== events)
    throw new Error(`A contestant saw ${result.events} of ${events} events.`);
  return result;
}

export const measure = (contestant: string, job: Job): Promise<Measurement> =>
  resultOf(enter(contestant, job), job.events);

export function stopAndRead(child: Child): Promise<Measurement> {
  void child.stop();
  return resultOf(child);
}

export async function expectInTopic({ store }: RawFeed, events: number): Promise<void> {
  const stored = (await store.records.info())?.partitions.reduce((sum, { messages }) => sum + messages, 0);
  if (stored !== events) throw new Error(`The topic holds ${stored} of ${events} events.`);
}

/** Every contestant once in each round, with the order turned so that none is always first. */
export async function interleave<Result>(
  { repeats }: Plan,
  contestants: Record<string, (round: number) => Promise<Result>>,
): Promise<Record<string, Result[]>> {
  const entries = Object.entries(contestants);
  const results = Object.fromEntries(entries.map(([name]): [string, Result[]] => [name, []]));
  for (let round = 0; round < repeats; round++) {
    for (const [name, run] of round % 2 ? entries.toReversed() : entries) results[name]?.push(await run(round));
  }
  return results;
}
