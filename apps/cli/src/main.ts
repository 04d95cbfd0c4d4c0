#!/usr/bin/env node
import { messageOf, printable } from "@kova-feed/runtime";
import { createProgram } from "./program.ts";

const stopping = new AbortController();
function stopSignal(): AbortSignal {
  for (const signal of ["SIGTERM", "SIGINT"]) process.once(signal, () => stopping.abort());
  return stopping.signal;
}
// The reader of a pipe, such as `head`, has seen enough.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") fail(error);
  stopping.abort();
});

function fail(error: unknown): void {
  console.error("kova-feed: %s", printable(messageOf(error)));
  process.exitCode = 1;
}

try {
  await createProgram(stopSignal).parseAsync();
} catch (error) {
  if (error !== stopping.signal.reason) fail(error);
}
// A driver that still waits for a dead server must not hold up the end.
process.stdout.write("", () => process.exit());
