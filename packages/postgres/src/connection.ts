import { answerWithin } from "@kova-feed/runtime";
import type { CustomTypesConfig, Pool, PoolClient, QueryResult } from "pg";
import { errorFor, isReadOnly } from "./refusals.ts";

const OWN_CALLS_WITHIN_MS = 10_000;

/** By OID: boolean, integer and json. */
const PARSERS: Record<number, (text: string) => unknown> = { 16: (text) => text === "t", 23: Number, 114: JSON.parse };
/** For our own statements, whose results must not depend on the parsers that the application has given `pg`. */
export const OWN_TYPES = { getTypeParser: (oid: number) => PARSERS[oid] ?? String } as CustomTypesConfig;

type Client = PoolClient & { pipeline?: boolean };

/** A client that is checked out of the pool. Kova Feed's own calls on it are bounded, and a lost connection ends no process. */
export class Connection implements Disposable {
  readonly client: Client;
  /** Set once the connection must not be used again. */
  broken: Error | undefined;
  /** Whether it broke because a call took too long, which may be a handler's statement that was still running. */
  timedOut = false;
  readonly #wasPipelined: boolean;
  readonly #onError = (error: Error) => {
    this.broken ??= error;
  };

  static async open(pool: Pool): Promise<Connection> {
    const connecting = pool.connect();
    try {
      return new Connection(await answerWithin(connecting, OWN_CALLS_WITHIN_MS));
    } catch (error) {
      connecting.then(
        (late) => late.release(),
        () => {},
      );
      throw errorFor(error);
    }
  }

  private constructor(client: Client) {
    this.client = client;
    // Pipelined, a statement would be on its way before the one that ends its transaction is known to have done so.
    this.#wasPipelined = client.pipeline === true;
    if (this.#wasPipelined) client.pipeline = false;
    // A pool does not listen to a client that is checked out.
    client.on("error", this.#onError);
  }

  /** Rejects with the driver's error. */
  async query(text: string, values: unknown[] = [], limitMs = OWN_CALLS_WITHIN_MS): Promise<QueryResult> {
    try {
      return await answerWithin(this.client.query({ text, values, types: OWN_TYPES }), limitMs, (error) => {
        this.timedOut = !this.broken;
        this.broken ??= error;
      });
    } catch (error) {
      // After a failover only a new connection reaches the new primary.
      if (isReadOnly(error)) this.broken ??= error as Error;
      throw error;
    }
  }

  /** Nothing more is sent, from this instant. */
  cut(): void {
    this.broken ??= new Error("The connection was closed.");
    this.client.connection.stream.destroy();
  }

  [Symbol.dispose](): void {
    if (this.#wasPipelined) this.client.pipeline = true;
    this.client.release(this.broken);
    // A client that is being destroyed can still emit its error.
    if (!this.broken) this.client.off("error", this.#onError);
  }
}
