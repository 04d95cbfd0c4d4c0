/**
 * Keeps a client's commands on one router for as long as that answers. A cursor lives on its router, and another router may
 * not know a time yet that this one has given. The driver spreads commands over all routers and has no option against that,
 * so this wraps its choice of a server, which is not public. The test of two routers shows when that stops working.
 */

import type { MongoClient, ServerDescription } from "mongodb";

type Server = { description: ServerDescription };

interface Topology {
  description: { servers: Map<string, ServerDescription> };
  selectServer?(...args: unknown[]): Promise<Server>;
}

const routers = new WeakMap<MongoClient, Server>();

/** Only for a client of our own, before its first command. */
export function keepToOneRouter(client: MongoClient): void {
  client.on("topologyOpening", () => {
    const { topology } = client as { topology?: Topology };
    const select = topology?.selectServer?.bind(topology);
    if (!topology || !select) return;
    const chosen = () => {
      const server = routers.get(client);
      return server && topology.description.servers.get(server.description.address)?.type === "Mongos"
        ? server
        : undefined;
    };
    topology.selectServer = async (...args) => {
      const selected = chosen() ?? (await select(...args));
      // Another command may have chosen meanwhile.
      const server = chosen() ?? selected;
      if (server.description.type === "Mongos") routers.set(client, server);
      return server;
    };
  });
}

/** A router that is frozen looks well to the driver for half a minute. */
export function chooseRouterAnew(client: MongoClient): void {
  routers.delete(client);
}
