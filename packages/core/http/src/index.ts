export { bind } from "./bind.ts";
export type { Sample } from "./metrics.ts";
export { METRICS_TYPE, metricsText } from "./metrics.ts";
export { serveRelayStatus } from "./relay-status.ts";
