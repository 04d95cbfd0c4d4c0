import { once } from "node:events";
import { createServer } from "node:net";
import getPort from "get-port";

// Below the range that outgoing connections draw from, which could take a port while its server restarts.
const LOWEST = 10_000;
const BLOCKS = 50;
const BLOCK_SIZE = 400;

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
let drawn = 0;

export async function freePort(): Promise<number> {
  claimed ??= claimBlock();
  const first = await claimed;
  for (let tried = 0; tried < BLOCK_SIZE; tried++) {
    const port = first + (++drawn % BLOCK_SIZE);
    if ((await getPort({ host: "127.0.0.1", port })) === port) return port;
  }
  throw new Error("Every port of this process's block is taken. End the servers that are left over.");
}

export function freePorts(count: number): Promise<number[]> {
  return Promise.all(Array.from({ length: count }, freePort));
}
