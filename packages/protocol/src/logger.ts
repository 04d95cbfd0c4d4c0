type LogMethod = (fields: object, message: string) => void;

/** The part of pino's interface that the feed uses. */
export interface Logger {
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}
