import type { Store } from "@kova-feed/iggy";
import { examineMongo } from "@kova-feed/mongo/internal";
import type { FeedConfig } from "@kova-feed/protocol";
import { type Finding, finding, printable } from "@kova-feed/protocol/internal";
import type { Call } from "../call.ts";
import { checkConfigFile, checkExposure } from "../examine-config.ts";
import { examineIggy } from "../examine-iggy.ts";
import { checkStatusAddress } from "../examine-status-address.ts";
import { print, printJson } from "../output.ts";

const LABELS = { ok: "ok  ", warn: "warn", fail: "FAIL" };

async function findingsFor(call: Call): Promise<Finding[]> {
  let config: FeedConfig = {};
  const file = await finding("Config", async () => {
    config = call.readConfig();
    return checkConfigFile(config, call.configPath);
  });
  if (file.level === "fail") return [file];
  const exposure = await finding("Iggy secrecy", async () => checkExposure(config));
  await using iggy = await examineIggy(config);
  return [file, exposure, ...iggy.findings, ...(await examineRelay(config, iggy.store))];
}

async function examineRelay({ relay }: FeedConfig, store: Store | undefined): Promise<Finding[]> {
  if (!relay) return [];
  const findings = await examineMongo(relay, store);
  const address = relay.status_address;
  return address ? [...findings, await finding("Status address", () => checkStatusAddress(address, store))] : findings;
}

export async function doctor(call: Call): Promise<void> {
  const findings = await findingsFor(call);
  const healthy = findings.every(({ level }) => level !== "fail");
  if (!healthy) process.exitCode = 1;
  if (call.json) return printJson({ healthy, findings });
  const lines = findings.flatMap(({ check, level, detail, fix }) => [
    `${LABELS[level]}  ${check}: ${detail}`,
    ...(fix ? [`      Fix: ${fix}`] : []),
  ]);
  await print(...lines.map(printable));
}
