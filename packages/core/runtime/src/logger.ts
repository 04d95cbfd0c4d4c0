import type { Logger } from "@kova-feed/protocol";
/** Makes stored text safe for a terminal: control and direction characters are shown, not obeyed. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

/** The default: trouble goes to stderr, so that a loss is never silent for want of a logger. */
export const stderrLogger: Logger = {
  info: () => {},
  warn: (_, message) => console.warn("kova-feed: %s", printable(message)),
  error: (_, message) => console.error("kova-feed: %s", printable(message)),
};
