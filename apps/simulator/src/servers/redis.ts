import type { RedisClient } from "@kova-feed/watcher";
import { Endpoint, type Network } from "../machine/network.ts";
import type { SimulatedProcess } from "../machine/scheduler.ts";
/** The two scripts of a watcher's register, on the simulated network. Every write is durable. */
export class SimulatedRedis extends Endpoint {
  readonly #network: Network;
  readonly #hashes = new Map<string, [version: string, value: string]>();

  constructor(process: SimulatedProcess, network: Network) {
    super(process);
    this.#network = network;
  }

  clientFor(client: SimulatedProcess): RedisClient {
    return {
      call: (_eval, _script, _keys, key = "", ...values) =>
        new Promise((resolve, onError) => {
          const serve = async () => this.#evaluate(key, values);
          const onReply = (reply: unknown) => (reply instanceof Error ? onError(reply) : resolve(reply));
          this.#network.send({ client, server: this, route: "EVAL", serve, onReply, onError });
        }),
    };
  }

  #evaluate(key: string, [expected, version = "", value = ""]: string[]): unknown {
    const stored = this.#hashes.get(key);
    if (expected === undefined) return stored ?? [null, null];
    if ((stored?.[0] ?? "") !== expected) return 0;
    this.#hashes.set(key, [version, value]);
    return 1;
  }
}
