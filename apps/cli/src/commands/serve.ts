import { startGateway } from "@kova-feed/gateway";
import type { Call } from "../call.ts";

export async function serve({ readConfig, logger, stopSignal }: Call): Promise<void> {
  const gateway = await startGateway({ config: readConfig(), logger, signal: stopSignal() });
  await gateway.done;
}
