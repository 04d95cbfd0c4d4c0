import { DIALECTS, type Dialect, IggyModel, StandIn } from "@kova-feed/iggy-model";
import type { FeedSection } from "@kova-feed/protocol";
import { until } from "../waiting.ts";
import { containerMachine, hasDockerEngine } from "./container.ts";
import { type Command, localMachine, type Machine } from "./machine.ts";
import { freeIggyTcpPort, freePort } from "./ports.ts";
import { onPath } from "./programs.ts";
import { Server, settingUp } from "./server.ts";

export interface Iggy extends AsyncDisposable {
  /** Which Iggy this is, for people. */
  description: string;
  /** Set when there was no real server to be had. */
  standIn: IggyModel | undefined;
  httpUrl: string;
  httpPort: number;
  tcpPort: number;
  /** Enabled, with the root login. Its address is the TCP port when `KOVA_TEST_TRANSPORT` is "tcp". */
  config: FeedSection & { address: string };
  server: Pick<Server, "start" | "stop" | "kill" | "wipe" | "backUp" | "restore" | "pid">;
}

export interface IggyOptions {
  /** Asks for the stand-in, as this version, even where there is a real server. */
  standIn?: Dialect;
  httpPort?: number;
  maxRequestBytes?: number;
}

export const overTcp = (): boolean => process.env.KOVA_TEST_TRANSPORT === "tcp";

/** The version that the stand-in imitates for a test that names none. */
export function chosenDialect(): Dialect | undefined {
  const chosen = process.env.KOVA_TEST_STAND_IN;
  const dialect = DIALECTS.find((each) => each === chosen);
  if (chosen && !dialect) throw new Error(`KOVA_TEST_STAND_IN must be one of ${DIALECTS.join(", ")}.`);
  return dialect;
}

export async function hasRealIggy(): Promise<boolean> {
  if (process.env.KOVA_TEST_IGGY === "stand-in") return false;
  return onPath("iggy-server") !== undefined || (await hasDockerEngine());
}

export async function startIggy(options: IggyOptions = {}): Promise<Iggy> {
  const [httpPort, tcpPort] = [options.httpPort ?? (await freePort()), await freeIggyTcpPort()];
  const httpUrl = `http://127.0.0.1:${httpPort}`;
  const login = { enabled: true, username: "iggy", password: "iggy" };
  const places = { httpUrl, httpPort, tcpPort };
  if (!options.standIn && (await hasRealIggy())) {
    const config = { ...login, address: overTcp() ? `127.0.0.1:${tcpPort}` : httpUrl };
    return { ...places, config, standIn: undefined, ...(await startReal(httpPort, tcpPort, options)) };
  }
  if (!options.standIn && (process.env.KOVA_TEST_IGGY === "real" || overTcp())) {
    throw new Error("A real Iggy is required, and there is none. Start Docker or put iggy-server on PATH.");
  }
  const standIn = new IggyModel(options.standIn ?? chosenDialect() ?? "0.9", options.maxRequestBytes);
  const server = new StandIn(httpPort, standIn);
  await server.start();
  return {
    ...places,
    description: `a STAND-IN for Iggy ${standIn.dialect}, not a real server (start Docker or put iggy-server on PATH)`,
    config: { ...login, address: httpUrl },
    standIn,
    server,
    [Symbol.asyncDispose]: () => server.kill(),
  };
}

export async function machineFor(ports: number[]): Promise<Machine> {
  if (!(await hasDockerEngine())) return localMachine({});
  return containerMachine(process.env.KOVA_TEST_IGGY_IMAGE || "apache/iggy:0.9.0", ports, true);
}

async function startReal(
  httpPort: number,
  tcpPort: number,
  { maxRequestBytes }: IggyOptions,
): Promise<Pick<Iggy, "description" | "server" | typeof Symbol.asyncDispose>> {
  const machine = await machineFor([httpPort, tcpPort]);
  return settingUp(machine, async () => {
    const version = await versionOn(machine);
    const limit = maxRequestBytes ? { IGGY_HTTP_MAX_REQUEST_SIZE: `${maxRequestBytes} B` } : undefined;
    const server = iggyServer(machine, version, { httpPort, tcpPort }, { env: limit });
    await server.start();
    return { description: `real Iggy ${version}, as a ${machine.kind}`, server, [Symbol.asyncDispose]: machine.close };
  });
}

/** 0.9 dropped SYSTEM_ from these names, and refuses to start with the old ones. */
export const systemPrefixOf = (version: string): string =>
  /^0\.8\.|^0\.9\.0-edge/.test(version) ? "IGGY_SYSTEM_" : "IGGY_";

export function iggyServer(
  machine: Machine,
  version: string,
  { httpPort, tcpPort }: Pick<Iggy, "httpPort" | "tcpPort">,
  more: Partial<Command>,
): Server {
  const system = systemPrefixOf(version);
  const env = {
    IGGY_ROOT_USERNAME: "iggy",
    IGGY_ROOT_PASSWORD: "iggy",
    IGGY_HTTP_ADDRESS: `${machine.bindHost}:${httpPort}`,
    IGGY_TCP_ADDRESS: `${machine.bindHost}:${tcpPort}`,
    IGGY_QUIC_ENABLED: "false",
    IGGY_WEBSOCKET_ENABLED: "false",
    [`${system}MEMORY_POOL_SIZE`]: "512 MiB",
    [`${system}SHARDING_CPU_ALLOCATION`]: "1",
    ...(system === "IGGY_" && { IGGY_NODE_ADVERTISED_ADDRESS: "localhost" }),
    ...more.env,
  };
  const ping = () => fetch(`http://127.0.0.1:${httpPort}/ping`, { signal: AbortSignal.timeout(1_000) });
  return new Server(machine, { name: "iggy", program: "iggy-server", ...more, env }, ping);
}

export async function versionOn(machine: Machine): Promise<string> {
  const asked = await machine.run({ name: "version", program: "iggy-server", args: ["--version"] });
  await until("iggy-server has given its version", asked.exited);
  return /\d+\.\d+\.\d+\S*/.exec(await asked.log())?.[0] ?? "of unknown version";
}
