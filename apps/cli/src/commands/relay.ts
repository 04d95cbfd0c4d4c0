import { startRelay } from "@kova-feed/mongo";
import type { Call } from "../call.ts";
import { guardSecrets } from "../doctor/secrets.ts";

export async function relay({ readConfig, configPath, logger, stopSignal }: Call): Promise<void> {
  const config = readConfig();
  if (!config.enabled)
    return logger.warn({}, `Nothing is published: set enabled = true under [feed] in ${configPath}.`);
  await guardSecrets(config, logger);
  const address = config.relay?.status_address;
  const http = address && (await import("@kova-feed/gateway/relay-status"));
  await using running = startRelay({ config, logger, signal: stopSignal() });
  await using _statusServer = http ? await http.serveRelayStatus(address, running.status) : undefined;
  await running.done;
}
