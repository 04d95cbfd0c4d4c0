import { clientFor, hello, imagesOff, leaseNameFor, requireImages, Selection, survey } from "@kova-feed/change-stream";
import { Redaction } from "@kova-feed/codec";
import { checkConfig, settingsOf } from "@kova-feed/config";
import { openStore, parseAddresses } from "@kova-feed/iggy";
import { LeaseManager, readLease } from "@kova-feed/lease";
import type { OpenStore, Store } from "@kova-feed/log";
import type { FeedSection, Logger, Problem } from "@kova-feed/protocol";
import {
  AbortScope,
  clock,
  dependenciesOf,
  durationMs,
  handleOf,
  OutageTracker,
  problemOf,
  settlesWithin,
  stderrLogger,
  unlessAborted,
} from "@kova-feed/runtime";
import type { RelayCheckpoint } from "./checkpoint.ts";
import { currentAsOfMsIn, firstCheckpoint } from "./checkpoint.ts";
import type { RelayContext } from "./context.ts";
import { PrimaryMonitor } from "./primary-monitor.ts";
import { lagSecondsSince, RelaySession } from "./session.ts";

export interface RelayOptions {
  /** The `[feed]` section. Not enabled, the relay does nothing and `done` resolves at once. */
  config: FeedSection;
  logger?: Logger;
  /** Aborting it stops the relay. */
  signal?: AbortSignal;
}

export interface RelayStatus {
  state: "off" | "starting" | "standby" | "publishing" | "stopped" | "failed";
  /** Messages that Iggy has confirmed. */
  published: number;
  /** Messages read from MongoDB that Iggy has not confirmed yet. */
  queued: number;
  lagSeconds: number;
  /** How far the checkpoint is from the oplog's oldest entry. Undefined without the right to read the oplog. */
  oplogLeftSeconds?: number | undefined;
  problem?: Problem | undefined;
}

export interface Relay extends AsyncDisposable {
  status(): RelayStatus;
  /** Saves its checkpoint and hands over. Never rejects. */
  stop(): Promise<void>;
  /** Resolves after a stop, and rejects with what ended the relay otherwise. That is logged if this is never read. */
  readonly done: Promise<void>;
}

interface RelayDependencies {
  openStore: OpenStore;
  clientFor: typeof clientFor;
}

/** Throws for a bad configuration. Servers that are down are waited for. */
export function startRelay(options: RelayOptions): Relay {
  const { config, logger = stderrLogger, signal } = options;
  const dependencies = dependenciesOf(options, { openStore, clientFor });
  const scope = new AbortScope(signal);
  const running = checkConfig(config).enabled ? new RelayProcess(config, logger, dependencies) : undefined;
  let ended: Pick<RelayStatus, "state" | "problem"> | undefined = running ? undefined : { state: "off" };
  const done = Promise.resolve(running?.run(scope.signal))
    .then(
      () => {
        ended ??= { state: "stopped", problem: undefined };
      },
      (error) => {
        ended = { state: "failed", problem: problemOf(error) };
        throw error;
      },
    )
    .finally(() => scope[Symbol.dispose]());
  const idle = { state: "off", published: 0, queued: 0, lagSeconds: 0 } as const;
  return handleOf(done, { scope, logger }, { status: () => ({ ...idle, ...running?.status, ...ended }) });
}

class RelayProcess {
  readonly #config: FeedSection;
  readonly #openStore: OpenStore;
  readonly #base: Omit<RelayContext, "name" | "primary" | "store" | "backfillRequests" | "loadRequests">;
  #leases: LeaseManager | undefined;
  /** Everything committed before this time was in Iggy when this relay last published, or it had yet to start. */
  #currentAsOfMs = clock.wallTime();
  #session: RelaySession | undefined;

  constructor(config: FeedSection, logger: Logger, dependencies: RelayDependencies) {
    const { relay = {} } = config;
    parseAddresses(settingsOf(config).addresses);
    this.#config = config;
    this.#openStore = dependencies.openStore;
    this.#base = {
      config: relay,
      selection: new Selection(relay),
      redaction: new Redaction(config.redact),
      client: dependencies.clientFor(relay),
      mongoOutages: new OutageTracker(logger, "MongoDB answers again."),
      iggyOutages: new OutageTracker(logger, "Iggy answers again."),
      logger,
      counts: { published: 0 },
    };
  }

  get status(): RelayStatus {
    const { counts, mongoOutages, iggyOutages } = this.#base;
    const outage = iggyOutages.problem ?? mongoOutages.problem;
    const {
      problem,
      queued = 0,
      lagSeconds = outage ? this.#lagSeconds : 0,
      oplogLeftSeconds,
    } = this.#session?.report ?? {};
    return {
      state: this.#session?.publishing ? "publishing" : this.#leases ? "standby" : "starting",
      published: counts.published,
      queued,
      lagSeconds,
      oplogLeftSeconds,
      problem: problem ?? outage,
    };
  }

  /** For a relay that cannot tell whether any other publishes: from the last that it knows to have been published. */
  get #lagSeconds(): number {
    const seen = this.#leases?.checkpoints[0] as RelayCheckpoint | undefined;
    return lagSecondsSince(Math.max(this.#currentAsOfMs, seen?.v === 1 ? currentAsOfMsIn(seen) : 0));
  }

  async run(signal: AbortSignal): Promise<void> {
    const store = await this.#openStore(settingsOf(this.#config), this.#base.logger);
    try {
      await this.#compete(await this.#setUp(store, signal), signal);
    } catch (error) {
      if (error !== signal.reason) throw error;
    } finally {
      // Closing a client waits for a server that may be gone.
      await Promise.all([store.close(), settlesWithin(this.#base.client.close(), 1_000)]);
    }
  }

  async #setUp(store: Store, signal: AbortSignal): Promise<RelayContext> {
    const { client, config, selection, mongoOutages, iggyOutages, logger } = this.#base;
    await iggyOutages.retry(() => store.ensure({ signal }), signal);
    const server = await mongoOutages.retry(() => hello(client, signal), signal);
    const name = leaseNameFor(server, config);
    const found = await mongoOutages.retry(() => survey(client, selection, signal), signal);
    for (const warning of found.warnings) logger.warn({}, warning);
    const { lease, backfill } = store.relay(name);
    const isFirstStart = !(await iggyOutages.retry(() => unlessAborted(readLease(lease), signal), signal)).value;
    if (isFirstStart) requireImages(found, config);
    else if (found.withoutImages.length > 0 && (config.images ?? "require") === "require") {
      logger.warn({}, imagesOff(found.withoutImages).message);
    }
    const primary = new PrimaryMonitor(client, server, mongoOutages);
    return { ...this.#base, name, primary, store, backfillRequests: backfill, loadRequests: store.loadRequests() };
  }

  async #compete(context: RelayContext, signal: AbortSignal): Promise<void> {
    const { name, primary, store, client, selection, redaction, iggyOutages, logger } = context;
    const leaseMs = durationMs(context.config.lease ?? "5s");
    const leases = new LeaseManager({
      registers: [store.relay(name, leaseMs).lease],
      leaseMs,
      outages: iggyOutages,
      filter: selection.digest,
      logger,
      eligible: () => primary.open,
      firstCheckpoint: async () =>
        firstCheckpoint(await hello(client, signal), { filter: selection.digest, redaction: redaction.digest }),
      work: async (lease) => {
        const session = new RelaySession(context, lease);
        this.#session = session;
        await session.run().finally(() => {
          this.#currentAsOfMs = session.currentAsOfMs;
          this.#session = undefined;
        });
      },
    });
    await leases.join(signal);
    this.#leases = leases;
    logger.info({ name, member: leases.name }, `Joined the relays of ${name}.`);
    using scope = new AbortScope(signal);
    if (signal.aborted) return;
    signal.addEventListener("abort", () => leases.stop());
    primary.watch(scope.signal).catch((error) => leases.fail(error));
    await leases.run();
  }
}
