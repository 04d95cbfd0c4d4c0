import { startGateway } from "@kova-feed/gateway";
import type { Parts } from "@kova-feed/gateway/process-status";
import { withDependencies } from "@kova-feed/runtime";
import type { Call } from "../call.ts";

/** `parts` is given by `run`. */
export async function serve({ readConfig, logger, stopSignal }: Call, parts?: Parts): Promise<void> {
  const options = { config: readConfig(), logger, signal: stopSignal() };
  const gateway = await startGateway(withDependencies(options, { parts }));
  await gateway.done;
}
