import { cancelBackfill, requestBackfill } from "@kova-feed/group";
import { printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { print, printJson } from "../output.ts";
import { ProgressLine } from "../progress.ts";

interface BackfillFlags {
  rate?: number;
  relay?: string;
  restart?: boolean;
  cancel?: boolean;
}

export function backfill(call: Call, ns: string, flags: BackfillFlags): Promise<void> {
  const { logger, json } = call;
  const { redact } = call.readConfig();
  const signal = call.stopSignal();
  return withStore(call, async (store) => {
    if (flags.cancel) {
      await cancelBackfill(store, ns);
      return json ? printJson({ ns, state: "cancelled" }) : print(printable(`Cancelled the backfill of ${ns}.`));
    }
    using line = new ProgressLine(logger);
    try {
      for await (const progress of requestBackfill(store, { ns, ...flags, redact, logger, signal })) {
        const { state, published, estimated } = progress;
        line.show({ doing: `publishing ${ns}`, done: published, total: estimated }, { published, estimated });
        if (state !== "done") continue;
        line[Symbol.dispose]();
        await (json
          ? printJson({ ns, state, published })
          : print(printable(`Published ${published} documents of ${ns}.`)));
        return;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    logger.warn({}, "The backfill stays with the publisher. Run this command again to follow it.");
    process.exitCode = 1;
  });
}
