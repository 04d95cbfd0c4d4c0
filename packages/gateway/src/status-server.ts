import fastify from "fastify";
import { bind } from "./bind.ts";
import { METRICS_TYPE } from "./metrics.ts";

export interface Observed {
  health(): Promise<{ healthy: boolean }>;
  metrics(): Promise<string>;
}

/** `/healthz` and `/metrics` alone. They hold no record, and need no token. `key` names the setting, for an error. */
export async function serveStatus(
  address: string,
  key: string,
  observed: Observed,
): Promise<AsyncDisposable & { url: string }> {
  const app = fastify({ forceCloseConnections: true, requestTimeout: 30_000 });
  app.get("/healthz", async (_, reply) => {
    const health = await observed.health();
    return reply.code(health.healthy ? 200 : 503).send(health);
  });
  app.get("/metrics", async (_, reply) => reply.type(METRICS_TYPE).send(await observed.metrics()));
  return { url: await bind(app, address, key), [Symbol.asyncDispose]: () => app.close() };
}
