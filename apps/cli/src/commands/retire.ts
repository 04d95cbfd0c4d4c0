import { retireRelay } from "@kova-feed/listener/internal";
import { printable } from "@kova-feed/protocol/internal";
import { type Call, withStore } from "../call.ts";
import { print, printJson } from "../output.ts";

export async function retire(call: Call, name: string): Promise<void> {
  await withStore(call, (store) => retireRelay(store, name));
  const outcome = `The relay ${JSON.stringify(name)} is retired. A later one of that name starts from then.`;
  await (call.json ? printJson({ relay: name, done: true }) : print(printable(outcome)));
}
