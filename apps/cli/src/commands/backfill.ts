import { requestBackfill } from "@kova-feed/admin";
import type { BackfillProgress } from "@kova-feed/log";
import { printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { print, printJson } from "../output.ts";

const BAR_WIDTH = 30;
const LOG_EVERY_MS = 5_000;

function barOf({ published, estimated, state }: BackfillProgress): string {
  // The total is an estimate, so only the end may say 100%.
  const share = state === "done" ? 1 : Math.min(0.99, published / Math.max(1, estimated));
  const bar = "#".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
  return `[${bar}] ${Math.floor(share * 100)}%  ${published} of about ${estimated}`;
}

interface BackfillFlags {
  rate?: number;
  relay?: string;
  restart?: boolean;
}

export function backfill(call: Call, ns: string, flags: BackfillFlags): Promise<void> {
  const { logger, json } = call;
  const { redact } = call.readConfig();
  const signal = call.stopSignal();
  return withStore(call, async (store) => {
    let loggedAtMs = -Infinity;
    try {
      for await (const progress of requestBackfill(store, { ns, ...flags, redact, logger, signal })) {
        const { state, published, estimated } = progress;
        if (process.stderr.isTTY) process.stderr.write(`\r${barOf(progress)}${state === "done" ? "\n" : ""}`);
        else if (performance.now() - loggedAtMs >= LOG_EVERY_MS) {
          loggedAtMs = performance.now();
          logger.info({ published, estimated }, barOf(progress));
        }
        if (state !== "done") continue;
        await (json
          ? printJson({ ns, state, published })
          : print(printable(`Published ${published} documents of ${ns}.`)));
        return;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    if (process.stderr.isTTY) process.stderr.write("\n");
    logger.warn({}, "The backfill stays with the relay. Run this command again to follow it.");
    process.exitCode = 1;
  });
}
