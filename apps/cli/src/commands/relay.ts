import type { Parts } from "@kova-feed/gateway/process-status";
import { startRelay } from "@kova-feed/mongo";
import type { Call } from "../call.ts";
import { guardSecrets } from "../doctor/secrets.ts";

/** `parts` is given by `run`. */
export async function relay({ readConfig, configPath, logger, stopSignal }: Call, parts?: Parts): Promise<void> {
  const config = readConfig();
  if (!config.enabled)
    return logger.warn({}, `Nothing is published: set enabled = true under [feed] in ${configPath}.`);
  await guardSecrets(config, logger);
  const address = config.relay?.status_address;
  const http = address || parts ? await import("@kova-feed/gateway/relay-status") : undefined;
  await using running = startRelay({ config, logger, signal: stopSignal() });
  if (parts) http?.addRelay(parts, running.status);
  await using _statusServer = address ? await http?.serveRelayStatus(address, running.status, parts) : undefined;
  await running.done;
}
