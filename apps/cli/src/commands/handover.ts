import { handOver } from "@kova-feed/mongo/handover";
import { printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { print, printJson } from "../output.ts";

export async function handover(call: Call): Promise<void> {
  const { relay, retired } = await withStore(call, (store) =>
    handOver(store, call.readConfig().relay ?? {}, call.logger),
  );
  if (call.json) return printJson({ relay, retired, done: true });
  const fact =
    retired.length > 0
      ? `The relays ${retired.join(", ")} have ended. Do not start them again.`
      : "No shard has a relay of its own any more.";
  await print(printable(fact), "Start `kova-feed relay` with this config. It goes on where they stopped.");
}
