import { continueRelays } from "@kova-feed/admin";
import { printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { print, printJson } from "../output.ts";

export async function continueFrom(call: Call, topic: string): Promise<void> {
  const old = { ...call, readConfig: () => ({ ...call.readConfig(), topic }) };
  const relays = await withStore(call, (to) => withStore(old, (from) => continueRelays(from, to, call.logger)));
  const outcome = `Start the relays of ${relays.join(", ")}. They go on from where they stopped in ${JSON.stringify(topic)}.`;
  await (call.json ? printJson({ relays, done: true }) : print(printable(outcome)));
}
