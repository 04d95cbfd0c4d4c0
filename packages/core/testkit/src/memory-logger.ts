import type { Logger } from "@kova-feed/protocol";

/** A logger that keeps each line as `level: message {fields}`. */
export function memoryLogger(): Logger & { lines: string[] } {
  const lines: string[] = [];
  const at = (level: string) => (fields: object, message: string) => {
    lines.push(`${level}: ${message} ${JSON.stringify(fields)}`);
  };
  return { lines, info: at("info"), warn: at("warn"), error: at("error") };
}
