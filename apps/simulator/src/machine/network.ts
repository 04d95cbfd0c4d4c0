import type { Scheduler, SimulatedProcess } from "./scheduler.ts";

// Carries each request from a process to a server and its reply back, unless a disturbance meets it.

/** The longest that any client waits for a reply that never comes, but for a backfill's read. */
const LONGEST_TIMEOUT_MS = 11_000;

export type Effect =
  /** `cut` and `lose reply` break the connection, before and after the server has acted. `swallow` leaves it silent. */
  | { kind: "cut" | "lose reply" | "swallow" }
  | { kind: "delay request" | "delay reply"; ms: number }
  /** Something else answers, and the server never sees the request. */
  | { kind: "answer"; reply: unknown };

export interface Disturbance {
  server: Endpoint;
  effect: Effect;
  client?: SimulatedProcess | undefined;
  route?: RegExp | undefined;
  /** Set if it meets one request only. */
  onHit?(): void;
}

/** A server's end of the network. */
export class Endpoint {
  up = true;
  /** Requests that were under way at a crash get no reply. */
  crashes = 0;
  readonly process: SimulatedProcess;

  constructor(process: SimulatedProcess) {
    this.process = process;
  }

  crash(): void {
    this.up = false;
    this.crashes++;
  }
}

export interface Exchange<Reply> {
  client: SimulatedProcess;
  server: Endpoint;
  /** What disturbances match, such as "GET /ping". */
  route: string;
  serve(): Promise<Reply>;
  onReply(reply: Reply): void;
  onError(error: Error): void;
}

export const RESET = Object.assign(new Error("the connection was reset"), { code: "ECONNRESET" });

export class Network {
  readonly disturbances = new Set<Disturbance>();
  /** The operator's requests are never disturbed. */
  readonly spared = new Set<SimulatedProcess>();
  /** By then every request that was disturbed has ended. */
  quietAtMs = 0;
  readonly #scheduler: Scheduler;
  readonly #latencyMs: number;

  constructor(scheduler: Scheduler, latencyMs: number) {
    this.#scheduler = scheduler;
    this.#latencyMs = latencyMs;
  }

  send<Reply>(exchange: Exchange<Reply>): void {
    const { client, server, serve, onReply, onError } = exchange;
    if (!client.alive) return;
    const effect = this.disturbances.size > 0 ? this.#effectOn(exchange) : undefined;
    const { crashes } = server;
    const travelMs = (delayedBy?: Effect["kind"]) =>
      this.#latencyMs * this.#scheduler.dice.between(0.5, 1.5) +
      (effect && effect.kind === delayedBy && "ms" in effect ? effect.ms : 0);
    const back = (deliver: () => void) => client.soon(deliver, travelMs("delay reply"));
    const reset = () => back(() => onError(RESET));
    const isCut = () => !server.up || server.crashes !== crashes;
    if (effect?.kind === "swallow") return;
    if (effect?.kind === "cut") reset();
    else if (effect?.kind === "answer") back(() => onReply(effect.reply as Reply));
    else {
      const arrive = async () => {
        const reply = isCut() ? undefined : await serve();
        if (isCut() || effect?.kind === "lose reply") reset();
        else back(() => onReply(reply as Reply));
      };
      server.process.soon(arrive, travelMs("delay request"));
    }
  }

  #effectOn({ client, server, route }: Exchange<unknown>): Effect | undefined {
    if (this.spared.has(client)) return undefined;
    for (const each of this.disturbances) {
      if (each.server !== server || (each.client ?? client) !== client || each.route?.test(route) === false) continue;
      const { effect, onHit } = each;
      if (onHit) this.disturbances.delete(each);
      onHit?.();
      const lastsMs = "ms" in effect ? effect.ms : effect.kind === "swallow" ? LONGEST_TIMEOUT_MS : 0;
      this.quietAtMs = Math.max(this.quietAtMs, this.#scheduler.nowMs + lastsMs);
      return effect;
    }
    return undefined;
  }
}
