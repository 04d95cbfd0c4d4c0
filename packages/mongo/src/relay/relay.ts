import {
  Cluster,
  clientFor,
  hello,
  imagesOff,
  leaseNameFor,
  requireImages,
  Selection,
  survey,
} from "@kova-feed/change-stream";
import { Redaction } from "@kova-feed/codec";
import { checkConfig, settingsOf } from "@kova-feed/config";
import { openStore, parseAddresses } from "@kova-feed/iggy";
import { LeaseManager, readLease } from "@kova-feed/lease";
import { type OpenStore, RuleKeeper, relaySettingsOf, type Store, takeStartNumber } from "@kova-feed/log";
import type { FeedSection, Logger, Problem } from "@kova-feed/protocol";
import { isFeedError } from "@kova-feed/protocol";
import {
  AbortScope,
  clock,
  dependenciesOf,
  durationMs,
  handleOf,
  OutageTracker,
  problemOf,
  settlesWithin,
  sleep,
  stderrLogger,
  unlessAborted,
} from "@kova-feed/runtime";
import { askShardFacts } from "../shard-facts.ts";
import type { RelayCheckpoint } from "./checkpoint.ts";
import { currentAsOfMsIn, firstCheckpoint, isHandedOver, readStoredCheckpoint } from "./checkpoint.ts";
import type { ProcessContext } from "./context.ts";
import { RivalCheck } from "./deployment.ts";
import { fellowsOf } from "./fellows.ts";
import { gapOfFreshStart } from "./known-relays.ts";
import { PrimaryMonitor } from "./primary-monitor.ts";
import { clusterIdOf, refuseRival, refuseStranger, refuseTwin, refuseUnknownSettings } from "./refusals.ts";
import { lagSecondsSince, RelaySession } from "./session.ts";
import { fellowsBeganAt, helloOfAll, placeNow, placeOfLateShard } from "./starting-place.ts";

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
  /** Gives a function that tells whether this relay has published every write that MongoDB acknowledged before the call. */
  barrier(): Promise<() => boolean>;
  /** Saves its checkpoint and hands over. Never rejects. */
  stop(): Promise<void>;
  /** Resolves after a stop, and rejects with what ended the relay otherwise. That is logged if this is never read. */
  readonly done: Promise<void>;
}

interface RelayDependencies {
  openStore: OpenStore;
  clientFor: typeof clientFor;
  mostHeldBytes?: number;
}

export const LOOK_AS_STANDBY_EVERY_MS = 3_000;

/** Throws for a bad configuration. Servers that are down are waited for. */
export function startRelay(options: RelayOptions): Relay {
  const { config, logger = stderrLogger, signal } = options;
  const dependencies = dependenciesOf<RelayDependencies>(options, { openStore, clientFor });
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
  return handleOf(
    done,
    { scope, logger },
    {
      status: () => ({ ...idle, ...running?.status, ...ended }),
      barrier: async () => running?.barrier(scope.signal) ?? (() => false),
    },
  );
}

class RelayProcess {
  readonly #config: FeedSection;
  readonly #openStore: OpenStore;
  readonly #base: Pick<
    ProcessContext,
    "config" | "redaction" | "rules" | "client" | "mongoOutages" | "iggyOutages" | "logger" | "counts" | "mostHeldBytes"
  >;
  #leases: LeaseManager | undefined;
  /** Everything committed before this time was in Iggy when this relay last published, or it had yet to start. */
  #currentAsOfMs = clock.wallTime();
  #session: RelaySession | undefined;

  constructor(config: FeedSection, logger: Logger, dependencies: RelayDependencies) {
    const { relay = {} } = config;
    parseAddresses(settingsOf(config).addresses);
    this.#config = config;
    this.#openStore = dependencies.openStore;
    const redaction = new Redaction(config.redact);
    this.#base = {
      config: relay,
      redaction,
      rules: new RuleKeeper(redaction),
      client: dependencies.clientFor(relay),
      mongoOutages: new OutageTracker(logger, "MongoDB answers again."),
      iggyOutages: new OutageTracker(logger, "Iggy answers again."),
      logger,
      counts: { published: 0 },
      mostHeldBytes: dependencies.mostHeldBytes,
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
    return lagSecondsSince(Math.max(this.#currentAsOfMs, seen?.place ? currentAsOfMsIn(seen) : 0));
  }

  async barrier(signal: AbortSignal): Promise<() => boolean> {
    const { now } = await hello(this.#base.client, signal);
    return () => (this.#session?.publishedThrough ?? -1n) >= now;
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

  async #setUp(store: Store, signal: AbortSignal): Promise<ProcessContext> {
    const { client, config, rules, mongoOutages, iggyOutages, logger } = this.#base;
    const askIggy = <T>(ask: () => Promise<T>) => iggyOutages.retry(() => unlessAborted(ask(), signal), signal);
    await iggyOutages.retry(() => store.ensure({ signal }), signal);
    const startNumber = await askIggy(() => takeStartNumber(store.relayStarts()));
    const server = await mongoOutages.retry(() => hello(client, signal), signal);
    const name = leaseNameFor(server, config);
    const found = await mongoOutages.retry(() => survey(client, new Selection(config), signal), signal);
    for (const warning of found.warnings) logger.warn({}, warning);
    const clusterId = server.router ? await mongoOutages.retry(() => clusterIdOf(client, signal), signal) : undefined;
    const selection = new Selection(config);
    const shardFacts = await mongoOutages.retry(() => askShardFacts(client, server, selection, signal), signal);
    const cluster = new Cluster(client, selection.target, signal);
    // As a standby too, so that a missing privilege does not wait for a takeover.
    if (server.router) await mongoOutages.retry(async () => cluster.probe(await cluster.nudge()), signal);
    const { lease } = store.relay(name);
    const context = {
      ...this.#base,
      name,
      startNumber,
      primary: new PrimaryMonitor({ client, selection, first: server, shardFacts, clusterId }, mongoOutages),
      onHandedOver: () => {
        logger.info({ name }, "This relay has handed over to a router's, and is no longer needed.");
        this.#leases?.stop();
      },
      store,
      loadRequests: store.loadRequests(),
      redactionRules: store.redactionRules(),
    };
    const stored = await askIggy(() => readLease(lease));
    const isFirstStart = !stored.value;
    refuseRival(context, stored, new RivalCheck());
    await mongoOutages.retry(() => refuseStranger(context, stored, signal), signal);
    refuseUnknownSettings(context, stored);
    await askIggy(() => refuseTwin(context, isFirstStart));
    if (isFirstStart) requireImages(found, config);
    else if (found.withoutImages.length > 0 && (config.images ?? "require") === "require") {
      logger.warn({}, imagesOff(found.withoutImages).message);
    }
    // Also as a standby, so that the running relay takes a new rule up.
    await askIggy(() => rules.sync(context.redactionRules));
    return context;
  }

  /**
   * A standby learns new redaction rules, so that it can put them back if Iggy loses them. Rejects if another replica set's
   * relay turns out to hold the lease.
   */
  async #watchAsStandby(context: ProcessContext, signal: AbortSignal): Promise<void> {
    const { lease } = context.store.relay(context.name);
    const check = new RivalCheck();
    while (!signal.aborted) {
      await sleep(LOOK_AS_STANDBY_EVERY_MS, signal);
      if (this.#session || signal.aborted) continue;
      try {
        const reading = await readLease(lease);
        if (reading.value && isHandedOver(readStoredCheckpoint(reading.value.checkpoint)))
          return context.onHandedOver();
        refuseRival(context, reading, check);
        await context.rules.sync(context.redactionRules);
      } catch (error) {
        // The lease manager reports trouble with Iggy.
        if (isFeedError(error, "BAD_CONFIG")) throw error;
      }
    }
  }

  async #firstCheckpoint(context: ProcessContext, signal: AbortSignal): Promise<RelayCheckpoint> {
    const { name, config, startNumber, store, client, mongoOutages } = context;
    const { deployment } = context.primary;
    const settings = relaySettingsOf(config);
    const owedGap = await gapOfFreshStart(store, { name, members: deployment.members, settings });
    const around = { client, settings, outages: mongoOutages, signal };
    const server = await helloOfAll(around);
    // After a gap, what lies between may have been published already.
    const since = owedGap ? undefined : fellowsBeganAt(await fellowsOf(store, deployment));
    const place = since === undefined ? await placeNow(server, around) : await placeOfLateShard(server, since, around);
    const began = since === undefined ? undefined : String(since);
    return { ...firstCheckpoint(place, server.now, { settings, startNumber, deployment }), owedGap, began };
  }

  async #compete(context: ProcessContext, signal: AbortSignal): Promise<void> {
    const { name, config, primary, store, iggyOutages, logger } = context;
    const leaseMs = durationMs(config.lease ?? "5s");
    const leases = new LeaseManager({
      registers: [store.relay(name, leaseMs).lease],
      leaseMs,
      outages: iggyOutages,
      logger,
      eligible: () => primary.open,
      firstCheckpoint: () => this.#firstCheckpoint(context, signal),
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
    this.#watchAsStandby(context, scope.signal).catch((error) => leases.fail(error));
    await leases.run();
  }
}
