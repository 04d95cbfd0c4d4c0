import { testWebhook } from "@kova-feed/gateway";
import { printable } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { print, printJson } from "../output.ts";

export async function test(call: Call, name: string): Promise<void> {
  const { status, text, isSuccess } = await testWebhook(call.readConfig(), name);
  await (call.json ? printJson({ webhook: name, accepted: isSuccess, status, text }) : print(printable(text)));
  if (!isSuccess) process.exitCode = 1;
}
