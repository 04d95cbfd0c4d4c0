import type { Dialect } from "@kova-feed/iggy-model";
import { ClusterModel, IggyModel, NODES, StandIn } from "@kova-feed/iggy-model";
import { randomText } from "@kova-feed/runtime";
import {
  chosenDialect,
  hasRealIggy,
  type Iggy,
  iggyServer,
  machineFor,
  overTcp,
  systemPrefixOf,
  versionOn,
} from "./iggy.ts";
import { freeIggyTcpPort, freePort } from "./ports.ts";
import { settingUp } from "./server.ts";

export interface IggyCluster extends Pick<Iggy, "description" | "standIn">, AsyncDisposable {
  /** In the order of their replica ids. Each one's config has its own address alone. */
  nodes: Pick<Iggy, "httpUrl" | "httpPort" | "tcpPort" | "config" | "server">[];
  /** With every node's address. */
  config: Iggy["config"];
}

type Ports = Record<"httpPort" | "tcpPort" | "replicaPort", number>;
type Started = Omit<IggyCluster, "nodes" | "config"> & { servers: Iggy["server"][] };

interface ClusterOptions {
  /** Asks for the stand-in, as this version, even where there is a real server. */
  standIn?: Exclude<Dialect, "0.8">;
  /** How many nodes of a stand-in for 0.10 store each partition. */
  copies?: number;
}

/** Three nodes. They are the stand-in's where there is no real Iggy, or only 0.8, which has no clusters. */
export async function startIggyCluster({ standIn, copies }: ClusterOptions = {}): Promise<IggyCluster> {
  const ports: Ports[] = [];
  while (ports.length < NODES) {
    ports.push({ httpPort: await freePort(), tcpPort: await freeIggyTcpPort(), replicaPort: await freeIggyTcpPort() });
  }
  const real = !standIn && (await hasRealIggy()) ? await startReal(ports) : undefined;
  const dialect = standIn ?? (chosenDialect() === "0.10" ? "0.10" : "edge");
  const { servers, ...started } = real ?? (await startStandIn(ports, dialect, copies));
  const login = { enabled: true, username: "iggy", password: "iggy" };
  const nodes = ports.map(({ httpPort, tcpPort }, id) => {
    const httpUrl = `http://127.0.0.1:${httpPort}`;
    const config = { ...login, address: real && overTcp() ? `127.0.0.1:${tcpPort}` : httpUrl };
    return { httpUrl, httpPort, tcpPort, config, server: servers[id] as Iggy["server"] };
  });
  return { ...started, nodes, config: { ...login, address: nodes.map(({ config }) => config.address).join() } };
}

async function startStandIn(ports: Ports[], dialect: Dialect, copies: number | undefined): Promise<Started> {
  const addresses = ports.map(({ httpPort }) => `127.0.0.1:${httpPort}`);
  const standIn = new IggyModel(dialect, undefined, new ClusterModel(addresses, copies));
  const servers = ports.map(({ httpPort }, id) => new StandIn(httpPort, standIn, id));
  await Promise.all(servers.map((server) => server.start()));
  const close = async () => void (await Promise.all(servers.map((server) => server.kill())));
  return { description: "a STAND-IN for three nodes of Iggy", standIn, servers, [Symbol.asyncDispose]: close };
}

async function startReal(ports: Ports[]): Promise<Started | undefined> {
  const machine = await machineFor(ports.flatMap(Object.values));
  return settingUp(machine, async () => {
    const version = await versionOn(machine);
    if (version.startsWith("0.8.")) return void (await machine.close());
    const roster = ports.flatMap(({ httpPort, tcpPort, replicaPort }, id) => {
      const own = { NAME: `iggy-${id}`, IP: "127.0.0.1", REPLICA_ID: id };
      return Object.entries({ ...own, PORTS_HTTP: httpPort, PORTS_TCP: tcpPort, PORTS_TCP_REPLICA: replicaPort }).map(
        ([key, value]) => [`IGGY_CLUSTER_NODES_${id}_${key}`, String(value)],
      );
    });
    const env = {
      IGGY_CLUSTER_ENABLED: "true",
      IGGY_CLUSTER_AUTH_ENABLED: "true",
      IGGY_CLUSTER_AUTH_SHARED_SECRET: randomText(32),
      [`${systemPrefixOf(version)}SHARDING_PIN_CORES`]: "false",
      ...Object.fromEntries(roster),
    };
    const servers = ports.map((own, id) =>
      iggyServer(machine, version, own, { name: `iggy-${id}`, args: ["--replica-id", `${id}`], env }),
    );
    await Promise.all(servers.map((server) => server.start()));
    return {
      description: `three nodes of real Iggy ${version}`,
      standIn: undefined,
      servers,
      [Symbol.asyncDispose]: machine.close,
    };
  });
}
