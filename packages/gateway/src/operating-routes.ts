import { readdirSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import { Type } from "@sinclair/typebox";
import type { App } from "./app.ts";
import { METRICS_TYPE } from "./metrics.ts";
import type { Parts } from "./parts.ts";
import type { Hub } from "./reading/hub.ts";
import { Health, REFUSALS, Status } from "./schemas.ts";
import type { StatusWatch } from "./status-watch.ts";

const PAGE = new URL("../page/", import.meta.url);
const PAGE_TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

interface Around {
  hub: Hub;
  status: StatusWatch;
  parts: Parts;
  /** Set under `run`, where `/healthz` is about every part of the process. */
  ofRun: Parts | undefined;
}

/** Health, status, metrics, and the page that shows them. */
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

  for (const file of readdirSync(PAGE)) {
    const [path, type] = [file === "index.html" ? "/" : `/${file}`, PAGE_TYPES[extname(file)]];
    if (!type) continue;
    const content = readFileSync(new URL(file, PAGE));
    const headers = {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    };
    app.get(path, { schema: { hide: true, security: [] } }, (_, reply) => reply.headers(headers).send(content));
  }
}
