import { Type } from "@sinclair/typebox";
import type { App } from "./app.ts";
import { METRICS_TYPE } from "./metrics.ts";
import type { Parts } from "./parts.ts";
import type { Hub } from "./reading/hub.ts";
import { Health, REFUSALS, Status } from "./schemas.ts";
import type { StatusWatch } from "./status-watch.ts";

interface Around {
  hub: Hub;
  status: StatusWatch;
  parts: Parts;
  /** Set under `run`, where `/healthz` is about every part of the process. */
  ofRun: Parts | undefined;
}

/** Health, status and metrics. */
export function addOperatingRoutes(app: App, around: Around): void {
  const { hub, status, parts, ofRun } = around;

  const health = {
    summary: "Whether this gateway can read Iggy, and under `run` whether every other part works",
    security: [],
    response: { 200: Health, 503: Health },
  };
  app.get("/healthz", { schema: health }, async (_, reply) => {
    const healthy = await hub.refresh().then(
      () => true,
      () => false,
    );
    const answer = healthy && ofRun ? await ofRun.health() : { healthy, problem: hub.problem };
    return reply.code(answer.healthy ? 200 : 503).send(answer);
  });

  app.get(
    "/v1/status",
    { schema: { summary: "Relays, hooks and groups", response: { 200: Status, ...REFUSALS } } },
    () => status.current(),
  );

  const text = { content: { "text/plain": { schema: Type.String() } }, description: "Prometheus text." };
  app.get("/metrics", { schema: { summary: "Metrics", response: { 200: text, ...REFUSALS } } }, async (_, reply) =>
    reply.type(METRICS_TYPE).send(await parts.metrics()),
  );
}
