import type { Logger } from "@kova-feed/protocol";
/** Makes stored text safe for a terminal: control and direction characters are shown, not obeyed. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

function withStack({ stack }: { stack?: string }, message: string): string {
  return [message, ...(stack?.split("\n") ?? [])].map(printable).join("\n");
}

/** The default: trouble goes to stderr, so that a loss is never silent for want of a logger. */
export const stderrLogger: Logger = {
  info: () => {},
  warn: (fields, message) => console.warn("kova-feed: %s", withStack(fields, message)),
  error: (fields, message) => console.error("kova-feed: %s", withStack(fields, message)),
};

/** One that takes the message first and has no `info`, as Nest's does. */
export type MessageLogger = Record<"log" | "warn" | "error", (message: string) => unknown>;

export function loggerOf(given: Logger | MessageLogger | undefined): Logger {
  if (!given || "info" in given || !("log" in given)) return (given as Logger | undefined) ?? stderrLogger;
  const at = (level: keyof MessageLogger) => (fields: object, message: string) =>
    void (given as MessageLogger)[level](withStack(fields, message));
  return { info: at("log"), warn: at("warn"), error: at("error") };
}
