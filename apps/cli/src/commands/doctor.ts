import { examineMongo } from "@kova-feed/mongo/internal";
import type { FeedConfig } from "@kova-feed/protocol";
import { type Finding, finding, printable } from "@kova-feed/protocol/internal";
import type { Call } from "../call.ts";
import { checkConfigFile, checkExposure } from "../examine-config.ts";
import { examineIggy } from "../examine-iggy.ts";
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
  const [iggy, mongo] = await Promise.all([examineIggy(config), config.relay ? examineMongo(config.relay) : []]);
  return [file, exposure, ...iggy, ...mongo];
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
