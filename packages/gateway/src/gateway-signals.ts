// What a gateway adds to the health and the metrics of its process.

import type { Store } from "@kova-feed/log";
import { AbortScope, settlesWithin } from "@kova-feed/runtime";
import { feedSamples } from "./feed-samples.ts";
import { GapTally } from "./gap-tally.ts";
import type { PartHealth, Parts } from "./parts.ts";
import type { Hub } from "./reading/hub.ts";
import type { StatusWatch } from "./status-watch.ts";
import type { Traffic } from "./traffic.ts";

const ANSWER_WITHIN_MS = 2_000;

export function addGatewaySamples(
  parts: Parts,
  { store, status, traffic }: { store: Store; status: StatusWatch; traffic: Traffic },
  signal: AbortSignal,
): void {
  const gaps = new GapTally(store.notices.log(0), signal);
  parts.addFeedSamples(async () => feedSamples(await status.forMetrics()));
  parts.addFeedSamples(() => gaps.samples());
  parts.addOwnSamples(() => [
    ["gateway_clients", "Open long polls, pulls and event streams.", traffic.clients],
    ["gateway_items_total", "Records and notices given to them.", traffic.items],
  ]);
}

/** Whether the gateway can read Iggy. A frozen Iggy is not waited for. */
export async function healthOfGateway(hub: Hub): Promise<PartHealth> {
  using scope = new AbortScope();
  const reading = hub.refresh(scope.signal).then(
    () => true,
    () => false,
  );
  const healthy = (await settlesWithin(reading, ANSWER_WITHIN_MS)) && (await reading);
  return { healthy, state: "serving", code: healthy ? undefined : (hub.problem?.code ?? "UNREACHABLE") };
}
