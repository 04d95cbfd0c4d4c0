import type { Problem } from "@kova-feed/protocol";
import { metricsText, type Sample } from "./metrics.ts";
import type { Parts } from "./parts.ts";
import { serveStatus } from "./status-server.ts";

interface RelayStatus {
  state: string;
  published: number;
  queued: number;
  lagSeconds: number;
  oplogLeftSeconds?: number | undefined;
  problem?: Problem | undefined;
}

const isHealthy = ({ state, problem }: RelayStatus) => !problem && (state === "publishing" || state === "standby");

function samplesOf(now: RelayStatus): Sample[] {
  return [
    ["relay_healthy", "1 if the relay is publishing or standing by, with no problem.", Number(isHealthy(now))],
    ["relay_publishing", "1 if this relay is the one that publishes.", Number(now.state === "publishing")],
    ["relay_published_total", "Messages that Iggy has confirmed.", now.published],
    ["relay_lag_records", "Read from MongoDB and not yet confirmed.", now.queued],
    ["relay_lag_seconds", "How far the relay is behind MongoDB.", now.lagSeconds],
    ["relay_oplog_left_seconds", "From the oplog's oldest entry to the checkpoint.", now.oplogLeftSeconds],
  ];
}

export function addRelay(parts: Parts, status: () => RelayStatus): void {
  parts.addOwnSamples(() => samplesOf(status()));
  parts.setCheck("relay", () => {
    const now = status();
    return { healthy: isHealthy(now), state: now.state, code: now.problem?.code };
  });
}

/** With `parts`, as under `run`, `/healthz` is about all of them. */
export function serveRelayStatus(
  address: string,
  status: () => RelayStatus,
  parts?: Parts,
): Promise<AsyncDisposable & { url: string }> {
  return serveStatus(address, "feed.relay.status_address", {
    async health() {
      const whole = await parts?.health();
      const now = status();
      const healthy = isHealthy(now) && whole?.healthy !== false;
      return { healthy, ...now, problem: now.problem ?? whole?.problem, parts: whole?.parts };
    },
    metrics: () => metricsText(samplesOf(status())),
  });
}
