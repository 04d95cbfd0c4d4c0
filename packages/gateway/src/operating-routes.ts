import type { FeedStatus } from "@kova-feed/group";
import { Type } from "@sinclair/typebox";
import type { App } from "./app.ts";
import { METRICS_TYPE, metricsText, type Sample } from "./metrics.ts";
import type { Hub } from "./reading/hub.ts";
import { Health, REFUSALS, Status } from "./schemas.ts";
import type { StatusWatch } from "./status-watch.ts";
import type { Traffic } from "./traffic.ts";

/** Health, status and metrics. */
export function addOperatingRoutes(app: App, around: { hub: Hub; status: StatusWatch; traffic: Traffic }): void {
  const { hub, status, traffic } = around;

  const health = {
    summary: "Whether this gateway can read Iggy",
    security: [],
    response: { 200: Health, 503: Health },
  };
  app.get("/healthz", { schema: health }, async (_, reply) => {
    const healthy = await hub.refresh().then(
      () => true,
      () => false,
    );
    return reply.code(healthy ? 200 : 503).send({ healthy, problem: hub.problem });
  });

  app.get(
    "/v1/status",
    { schema: { summary: "Relays, hooks and groups", response: { 200: Status, ...REFUSALS } } },
    () => status.current(),
  );

  const text = { content: { "text/plain": { schema: Type.String() } }, description: "Prometheus text." };
  app.get("/metrics", { schema: { summary: "Metrics", response: { 200: text, ...REFUSALS } } }, async (_, reply) =>
    reply.type(METRICS_TYPE).send(await metricsText(samplesOf(await status.forMetrics(), traffic))),
  );
}

function samplesOf({ healthy, nodes, relays, hooks, groups }: FeedStatus, { clients, items }: Traffic): Sample[] {
  const common = (kind: string, reports: FeedStatus["relays" | "hooks" | "groups"]): Sample[] => [
    [
      `${kind}_healthy`,
      `1 if the ${kind} can make progress.`,
      reports.map((each) => [each.name, Number(each.healthy)]),
    ],
    [
      `${kind}_lag_records`,
      `Messages that the ${kind} has yet to finish.`,
      reports.map((each) => [each.name, each.lagRecords]),
    ],
    [`${kind}_lag_seconds`, `How far the ${kind} is behind.`, reports.map((each) => [each.name, each.lagSeconds])],
  ];
  return [
    ["healthy", "1 if Iggy answers and every relay, hook and group is healthy.", Number(healthy)],
    [
      "iggy_node_up",
      "1 if this node of Iggy's cluster answers.",
      nodes?.map(({ address, role }) => [address, Number(role !== "down" && role !== "foreign")]),
    ],
    ["gateway_clients", "Open long polls, pulls and event streams.", clients],
    ["gateway_items_total", "Records and notices given to them.", items],
    ...common("relay", relays),
    [
      "relay_oplog_left_seconds",
      "From the oplog's oldest entry to the checkpoint.",
      relays.map((each) => [each.name, each.oplogLeftSeconds]),
    ],
    ...common("hook", hooks),
    ...common("group", groups),
    [
      "group_dead_letters",
      "Dead letters that have not been handled again.",
      groups.map((each) => [each.name, each.deadLetters]),
    ],
  ];
}
