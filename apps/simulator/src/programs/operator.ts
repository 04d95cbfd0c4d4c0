import { settingsOf } from "@kova-feed/config";
import type { FeedStatus } from "@kova-feed/group";
import { feedStatus, GroupAdmin, groupReports, readCheckpoint, requestBackfill } from "@kova-feed/group";
import { readLease } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import type { Logger } from "@kova-feed/protocol";
import { isFeedError } from "@kova-feed/protocol";
import { sleep } from "@kova-feed/runtime";
import type { History } from "@kova-feed/testkit";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import { NS } from "../servers/oplog.ts";
import type { World } from "../world.ts";
import { GROUP } from "./group.ts";

// What a person does with the command: `status` every two seconds, redrives and backfills.

const ASK_EVERY_MS = 2_000;

export interface BackfillRun {
  fromMs: number;
  untilMs: number;
  done: boolean;
}

export class Operator {
  readonly health: History["health"] = [];
  readonly backfills: BackfillRun[] = [];
  /** The latest answer of `status`. */
  status: FeedStatus | undefined;
  onStatus: ((askedAtMs: number) => void) | undefined;
  /** Whether a command is under way. */
  readonly busy = new Set<"redrive" | "backfill">();
  readonly #world: World;
  readonly #process: SimulatedProcess;
  readonly #store: Promise<Store>;

  constructor(world: World) {
    this.#world = world;
    this.#process = world.spawn("operator");
    this.#store = world.iggy.openStoreFor(this.#process)(settingsOf(world.config), world.loggerOf(this.#process));
    world.network.spared.add(this.#process);
    void this.#run(async (store) => {
      for (; ; await sleep(ASK_EVERY_MS)) {
        const askedAtMs = world.scheduler.nowMs;
        this.status = await feedStatus(store);
        this.onStatus?.(askedAtMs);
        // After a wipe, `status` lists a relay or a group only once it has written its lease again.
        const { relays, groups } = this.status;
        const healthy = this.status.healthy && groups.length > 0 && (world.hook?.healthy ?? relays.length > 0);
        if (healthy !== this.health.at(-1)?.healthy) world.log(`status: ${healthy ? "healthy" : this.codes}`);
        this.health.push({ atMs: world.scheduler.nowMs, healthy });
      }
    });
  }

  /** Of every problem and warning in the latest answer. */
  get codes(): string[] {
    const { problem, relays = [], hooks = [], groups = [] } = this.status ?? {};
    const problems = [
      problem,
      ...[...relays, ...hooks, ...groups].flatMap(({ problem, warnings }) => [problem, ...warnings]),
    ];
    return problems.flatMap((each) => each?.code ?? []);
  }

  redrive(): Promise<void> {
    return this.#command("redrive", async (store, logger) => (await GroupAdmin.open(store, GROUP, logger)).redrive());
  }

  redriveSome(): Promise<void> {
    return this.#command("redrive", async (store, logger) => {
      const admin = await GroupAdmin.open(store, GROUP, logger);
      const everyOther = (await admin.deadLetterIds()).filter((_, index) => index % 2 === 1);
      await admin.redrive(everyOther, { skipMissing: true });
    });
  }

  /** An erasure of nothing, which moves every letter to a new topic. */
  moveLetters(): Promise<void> {
    return this.#command("redrive", async (store, logger) =>
      (await GroupAdmin.open(store, GROUP, logger)).erase(() => false),
    );
  }

  backfill(rate: number): Promise<void> {
    const { scheduler } = this.#world;
    return this.#command("backfill", async (store, logger) => {
      const run = { fromMs: scheduler.nowMs, untilMs: Infinity, done: false };
      const order = { ns: NS, rate, restart: true, redact: undefined, logger, signal: new AbortController().signal };
      this.backfills.push(run);
      for await (const { state } of requestBackfill(store, order)) run.done = state === "done";
      run.untilMs = scheduler.nowMs;
    });
  }

  countDeadLetters(): Promise<number | undefined> {
    return this.#run(async (store) => (await groupReports(store))[0]?.deadLetters ?? 0);
  }

  /** From where the group's stored checkpoint would read the partition. */
  checkpointed(partition: number): Promise<{ next: number; stamp: number } | undefined> {
    return this.#run(async (store) => {
      const { value } = await readLease(store.register(store.group(GROUP, 1).leases, partition));
      return value && readCheckpoint(value.checkpoint).cursor.records;
    });
  }

  async #command(name: "redrive" | "backfill", work: (store: Store, logger: Logger) => Promise<void>): Promise<void> {
    if (this.busy.has(name)) return;
    this.busy.add(name);
    await this.#run((store) => work(store, this.#world.loggerOf(this.#process)));
    this.busy.delete(name);
  }

  /** A command may fail with a message, and is then run again by whoever needs it. */
  async #run<T>(work: (store: Store) => Promise<T>): Promise<T | undefined> {
    await this.#process.nextTurn();
    return work(await this.#store).catch((error) => {
      if (!isFeedError(error)) throw error;
      this.#world.log(`the operator is told: ${error.reason}`);
      return undefined;
    });
  }
}
