import { readConfig, settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import type { Store } from "@kova-feed/log";
import type { FeedSection, Logger } from "@kova-feed/protocol";
import { printable } from "@kova-feed/runtime";
import { pino } from "pino";

type Level = keyof Logger;
const LEVELS: Level[] = ["info", "warn", "error"];

/** What every command is given. */
export interface Call {
  configPath: string;
  readConfig(): FeedSection;
  json: boolean;
  logger: Logger;
  /** For a command that stops itself cleanly. Until this is called, SIGTERM and SIGINT simply end the process. */
  stopSignal(): AbortSignal;
}

export function callOf(options: { config: string; json?: boolean }, stopSignal: () => AbortSignal): Call {
  const { config: configPath, json = false } = options;
  let least: Level = "info";
  const read = () => {
    const config = readConfig(configPath);
    least = config.log_level ?? "info";
    return config;
  };
  return { configPath, readConfig: read, json, logger: fromLevel(createLogger(), () => least), stopSignal };
}

/** The level is asked for at each line, since a command has its logger before it has read its config. */
function fromLevel(logger: Logger, least: () => Level): Logger {
  const at = (level: Level) => (fields: object, message: string) => {
    if (LEVELS.indexOf(level) >= LEVELS.indexOf(least())) logger[level](fields, message);
  };
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

/** Plain lines for a person, JSON lines for a collector. Both go to stderr. */
function createLogger(): Logger {
  if (!process.stderr.isTTY) {
    return pino(
      { base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
      // JSON leaves C1 and direction characters as they are, and a log ends up on a terminal. Their escapes mean the same.
      { write: (line) => void process.stderr.write(`${printable(line.trimEnd())}\n`) },
    );
  }
  const at = (level: string) => (_: object, message: string) =>
    console.error("\x1b[K%s %s %s", new Date().toTimeString().slice(0, 8), level, printable(message));
  return { info: at("info "), warn: at("warn "), error: at("error") };
}

export async function withStore<T>(call: Call, use: (store: Store) => Promise<T>): Promise<T> {
  const store = await openStore(settingsOf(call.readConfig()), call.logger);
  return use(store).finally(() => store.close());
}
