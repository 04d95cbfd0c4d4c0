import type { Store } from "@kova-feed/log";
import type { FeedSection } from "@kova-feed/protocol";
import { type Finding, finding, printable } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { checkConfigFile, checkExposure } from "../doctor/config.ts";
import { checkCopies } from "../doctor/copies.ts";
import { checkIggy } from "../doctor/iggy.ts";
import { checkMongo } from "../doctor/mongo.ts";
import { checkSecrets } from "../doctor/secrets.ts";
import { checkStatusAddress } from "../doctor/status-address.ts";
import { print, printJson } from "../output.ts";

const LABELS = { ok: "ok  ", warn: "warn", fail: "FAIL" };

async function findingsFor(call: Call): Promise<Finding[]> {
  let config: FeedSection = {};
  const file = await finding("Config", async () => {
    config = call.readConfig();
    return checkConfigFile(config, call.configPath);
  });
  if (file.level === "fail") return [file];
  const exposure = await finding("Iggy secrecy", async () => checkExposure(config));
  await using iggy = await checkIggy(config);
  return [
    file,
    exposure,
    ...iggy.findings,
    ...(await checkRelay(config, iggy.store)),
    ...(await checkCopies(config, iggy.store)),
  ];
}

async function checkRelay(config: FeedSection, store: Store | undefined): Promise<Finding[]> {
  const { relay } = config;
  if (!relay) return [];
  const findings = await checkMongo(relay, store);
  const isReached = findings.some(({ check, level }) => check === "MongoDB topology" && level !== "fail");
  if (isReached) findings.push(...(await checkSecrets(config, store)));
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
