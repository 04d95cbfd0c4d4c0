import { answerWithin } from "@kova-feed/runtime";
import type { Pool, PoolClient, QueryResult } from "pg";
import { errorFor } from "./refusals.ts";

const OWN_CALLS_WITHIN_MS = 10_000;

/** A client that is checked out of the pool. Kova Feed's own calls on it are bounded, and a lost connection ends no process. */
export class Connection implements Disposable {
  readonly client: PoolClient;
  /** Set once the connection must not be used again. */
  broken: Error | undefined;
  /** Whether it broke because a call took too long, which may be a handler's statement that was still running. */
  timedOut = false;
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

  private constructor(client: PoolClient) {
    this.client = client;
    // A pool does not listen to a client that is checked out.
    client.on("error", this.#onError);
  }

  /** Rejects with the driver's error. */
  query(text: string, values?: unknown[], limitMs = OWN_CALLS_WITHIN_MS): Promise<QueryResult> {
    return answerWithin(this.client.query(text, values), limitMs, (error) => {
      this.timedOut = !this.broken;
      this.broken ??= error;
    });
  }

  /** Nothing more is sent, from this instant. */
  cut(): void {
    this.broken ??= new Error("The connection was closed.");
    this.client.connection.stream.destroy();
  }

  [Symbol.dispose](): void {
    this.client.release(this.broken);
    // A client that is being destroyed can still emit its error.
    if (!this.broken) this.client.off("error", this.#onError);
  }
}
