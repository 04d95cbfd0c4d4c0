import { once } from "node:events";
import { createServer } from "node:net";
import getPort from "get-port";

// Below the range that outgoing connections draw from, which could take a port while its server restarts.
const LOWEST = 10_000;
const BLOCKS = 50;
const BLOCK_SIZE = 400;
const IGGY_TCP_FROM = 300;

/** A free port can be taken before its server binds it, so each process keeps to a block, held by its first port. */
async function claimBlock(): Promise<number> {
  for (let tried = 0; tried < BLOCKS; tried++) {
    const first = LOWEST + ((process.pid + tried) % BLOCKS) * BLOCK_SIZE;
    const claim = createServer().listen(first, "127.0.0.1").unref();
    if (await once(claim, "listening").catch(() => undefined)) return first;
  }
  throw new Error("Every block of test ports is taken. End the test runs that are left over.");
}

let claimed: Promise<number> | undefined;

/** Draws in turn from the ports at `from` up to `to` within this process's block. */
function drawer(from: number, to: number): () => Promise<number> {
  let drawn = 0;
  return async () => {
    claimed ??= claimBlock();
    const first = await claimed;
    for (let tried = from; tried < to; tried++) {
      const port = first + from + (drawn++ % (to - from));
      if ((await getPort({ host: "127.0.0.1", port })) === port) return port;
    }
    throw new Error("Every port of this process's block is taken. End the servers that are left over.");
  };
}

export const freePort = drawer(1, IGGY_TCP_FROM);

/**
 * Iggy 0.8 binds TCP without SO_REUSEADDR, so it fails for a minute on a port where another kind of server has closed a
 * connection. Node cannot probe for that, so no other server is given these ports.
 */
export const freeIggyTcpPort = drawer(IGGY_TCP_FROM, BLOCK_SIZE);

export function freePorts(count: number): Promise<number[]> {
  return Promise.all(Array.from({ length: count }, freePort));
}
