import { parseAddress, Store } from "@kova-feed/iggy";
import { Member, readLease } from "@kova-feed/lease";
import type { FeedConfig, Logger, Problem } from "@kova-feed/protocol";
import {
  checkConfig,
  handleOf,
  problemOf,
  type RelayCheckpoint,
  Scope,
  settingsOf,
  settlesWithin,
  stderrLogger,
  Trouble,
  unlessAborted,
} from "@kova-feed/protocol/internal";
import { Redaction } from "@kova-feed/publisher/internal";
import { hello } from "../hello.ts";
import { clientFor, leaseNameFor } from "./connect.ts";
import { Gate } from "./gate.ts";
import { imagesOff, requireImages, survey } from "./images.ts";
import { Selection } from "./selection.ts";
import type { Setup } from "./setup.ts";
import { currentAsOfMsIn, firstCheckpoint, lagSecondsSince, Term } from "./term.ts";

export interface RelayOptions {
  /** The `[feed]` section. Not enabled, the relay does nothing and `done` resolves at once. */
  config: FeedConfig;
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
  /** Saves its place and hands over. Never rejects. */
  stop(): Promise<void>;
  /** Resolves after a stop, and rejects with what ended the relay otherwise. That is logged if this is never read. */
  readonly done: Promise<void>;
}

const LEASE_MS = 5_000;

/** Throws for a bad configuration. Servers that are down are waited for. */
export function startRelay({ config, logger = stderrLogger, signal }: RelayOptions): Relay {
  const scope = new Scope(signal);
  const running = checkConfig(config).enabled ? new Running(config, logger) : undefined;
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
  return handleOf(done, scope, logger, { status: () => ({ ...idle, ...running?.status, ...ended }) });
}

class Running {
  readonly #config: FeedConfig;
  readonly #base: Omit<Setup, "name" | "gate" | "store" | "backfillRequests">;
  #member: Member | undefined;
  /** Everything committed before this time was in Iggy when this relay last published, or it had yet to start. */
  #currentAsOfMs = Date.now();
  #term: Term | undefined;

  constructor(config: FeedConfig, logger: Logger) {
    const { relay = {} } = config;
    parseAddress(settingsOf(config).address);
    this.#config = config;
    this.#base = {
      config: relay,
      selection: new Selection(relay),
      redaction: new Redaction(config.redact),
      client: clientFor(relay),
      mongoTrouble: new Trouble(logger, "MongoDB answers again."),
      iggyTrouble: new Trouble(logger, "Iggy answers again."),
      logger,
      counts: { published: 0 },
    };
  }

  get status(): RelayStatus {
    const { counts, mongoTrouble, iggyTrouble } = this.#base;
    const outage = iggyTrouble.problem ?? mongoTrouble.problem;
    const {
      problem,
      queued = 0,
      lagSeconds = outage ? this.#lagSeconds : 0,
      oplogLeftSeconds,
    } = this.#term?.report ?? {};
    return {
      state: this.#term?.publishing ? "publishing" : this.#member ? "standby" : "starting",
      published: counts.published,
      queued,
      lagSeconds,
      oplogLeftSeconds,
      problem: problem ?? outage,
    };
  }

  /** For a relay that cannot tell whether any other publishes: from the last that it knows to have been published. */
  get #lagSeconds(): number {
    const seen = this.#member?.checkpoints[0] as RelayCheckpoint | undefined;
    return lagSecondsSince(Math.max(this.#currentAsOfMs, seen?.v === 1 ? currentAsOfMsIn(seen) : 0));
  }

  async run(signal: AbortSignal): Promise<void> {
    const store = await Store.open(settingsOf(this.#config), this.#base.logger);
    try {
      await this.#compete(await this.#setUp(store, signal), signal);
    } catch (error) {
      if (error !== signal.reason) throw error;
    } finally {
      // Closing a client waits for a server that may be gone.
      await Promise.all([store.close(), settlesWithin(this.#base.client.close(), 1_000)]);
    }
  }

  async #setUp(store: Store, signal: AbortSignal): Promise<Setup> {
    const { client, config, selection, mongoTrouble, iggyTrouble, logger } = this.#base;
    await iggyTrouble.retry(() => store.ensure({ signal }), signal);
    const server = await mongoTrouble.retry(() => hello(client, signal), signal);
    const name = leaseNameFor(server, config);
    const found = await mongoTrouble.retry(() => survey(client, selection, signal), signal);
    for (const warning of found.warnings) logger.warn({}, warning);
    const { lease, backfill } = store.relay(name);
    const isFirstStart = !(await iggyTrouble.retry(() => unlessAborted(readLease(lease), signal), signal)).value;
    if (isFirstStart) requireImages(found, config);
    else if (found.withoutImages.length > 0 && (config.images ?? "require") === "require") {
      logger.warn({}, imagesOff(found.withoutImages).message);
    }
    const gate = new Gate(client, server, mongoTrouble);
    return { ...this.#base, name, gate, store, backfillRequests: backfill };
  }

  async #compete(setup: Setup, signal: AbortSignal): Promise<void> {
    const { name, gate, store, client, selection, iggyTrouble, logger } = setup;
    const member = new Member({
      registers: [store.relay(name).lease],
      leaseMs: LEASE_MS,
      trouble: iggyTrouble,
      filter: selection.digest,
      logger,
      eligible: () => gate.open,
      firstCheckpoint: async () => firstCheckpoint(await hello(client, signal), setup),
      work: async (lease) => {
        const term = new Term(setup, lease);
        this.#term = term;
        await term.run().finally(() => {
          this.#currentAsOfMs = term.currentAsOfMs;
          this.#term = undefined;
        });
      },
    });
    await member.join(signal);
    this.#member = member;
    logger.info({ name, member: member.name }, `Joined the relays of ${name}.`);
    using scope = new Scope(signal);
    if (signal.aborted) return;
    signal.addEventListener("abort", () => member.stop());
    gate.watch(scope.signal).catch((error) => member.fail(error));
    await member.run();
  }
}
