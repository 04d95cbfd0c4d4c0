import { retireRelay } from "@kova-feed/admin";
import { printable } from "@kova-feed/runtime";
import { type Call, withStore } from "../call.ts";
import { print, printJson } from "../output.ts";

export async function retire(call: Call, name: string): Promise<void> {
  await withStore(call, (store) => retireRelay(store, name));
  const outcome = `The relay ${JSON.stringify(name)} is retired. If one of that name runs again, it publishes only what is written from its start.`;
  await (call.json ? printJson({ relay: name, done: true }) : print(printable(outcome)));
}
