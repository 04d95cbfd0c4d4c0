import { once } from "node:events";
import { connect } from "node:net";
import { containerMachine, hasDockerEngine } from "./container.ts";
import { localMachine, type Machine } from "./machine.ts";
import { freePorts } from "./ports.ts";
import { redisProgram } from "./programs.ts";
import { Server, settingUp } from "./server.ts";

export interface Redis extends AsyncDisposable {
  url: string;
  port: number;
  /** Set when started with `tls`. */
  tlsPort: number;
  server: Server;
}

async function machineFor(ports: number[]): Promise<Machine> {
  if (await hasDockerEngine()) return containerMachine(process.env.KOVA_TEST_REDIS_IMAGE || "redis:7", ports);
  const program = await redisProgram();
  if (!program) throw new Error("There is no Redis. Install redis-server or micromamba, or start Docker.");
  return localMachine({ "redis-server": program });
}

/** A Redis that has each write on disk before it answers. */
export async function startRedis(
  options: { password?: string; tls?: { cert: string; key: string } } = {},
): Promise<Redis> {
  const { password, tls } = options;
  const [port, tlsPort] = (await freePorts(2)) as [number, number];
  const machine = await machineFor([port, tlsPort]);
  const settings = {
    port,
    bind: machine.bindHost,
    "protected-mode": "no",
    appendonly: "yes",
    appendfsync: "always",
    ...(password && { requirepass: password }),
    ...(tls && { "tls-port": tlsPort, "tls-cert-file": "cert", "tls-key-file": "key", "tls-auth-clients": "no" }),
  };
  const args = Object.entries(settings).flatMap(([key, value]) => [`--${key}`, String(value)]);
  const server = new Server(machine, { name: "redis", program: "redis-server", args, files: tls }, () => ping(port));
  await settingUp(machine, () => server.start());
  const url = `redis://${password ? `:${password}@` : ""}127.0.0.1:${port}`;
  return { url, port, tlsPort, server, [Symbol.asyncDispose]: machine.close };
}

async function ping(port: number): Promise<void> {
  const socket = connect(port, "127.0.0.1");
  try {
    socket.write("PING\r\n");
    const [reply] = await once(socket, "data", { signal: AbortSignal.timeout(1_000) });
    if (!/PONG|NOAUTH/.test(String(reply))) throw new Error(String(reply));
  } finally {
    socket.destroy();
  }
}
