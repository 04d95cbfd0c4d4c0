import getPort, { portNumbers } from "get-port";

// Below the range that outgoing connections draw from, which could take a port while its server restarts.
// Each process starts in a block of its own.
let next = 10_000 + (process.pid % 100) * 200;

export async function freePort(): Promise<number> {
  const first = next++;
  const port = await getPort({ host: "127.0.0.1", port: portNumbers(first, first + 1_000) });
  next = Math.max(next, port + 1);
  return port;
}

export function freePorts(count: number): Promise<number[]> {
  return Promise.all(Array.from({ length: count }, freePort));
}
