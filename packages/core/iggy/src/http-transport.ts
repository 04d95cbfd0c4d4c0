import { type Dispatcher, Pool } from "undici";
import { replyTooLarge } from "./refusals.ts";

export interface HttpRequest {
  method: "GET" | "POST" | "DELETE";
  path: string;
  headers: Record<string, string>;
  body: Buffer | string | undefined;
  /** A longer reply fails with TOO_LARGE. */
  maxBytes: number;
  /** Of the reply; default UTF-8. */
  encoding?: "latin1" | undefined;
}

export interface HttpReply {
  status: number;
  text: string;
}

/** Carries requests to one server. It has no timeouts, and knows nothing of Iggy. */
export interface Transport {
  /** Calls `onReply` or `onError`. Returns a function that gives the request up. */
  send(
    request: HttpRequest,
    onReply: (reply: HttpReply) => void,
    onError: (error: Error) => void,
  ): (why: Error) => void;
  close(): Promise<void>;
}

/**
 * However long a proxy offers to keep them. Connections tend to die together, and each one that is kept would cost a later
 * request its whole timeout. By the time the first has timed out, the idle ones are closed.
 */
const MAX_IDLE_MS = 4_000;

export function networkTransport(url: URL): Transport {
  const options = { connections: 160, headersTimeout: 0, bodyTimeout: 0, keepAliveMaxTimeout: MAX_IDLE_MS };
  const pool = new Pool(url.origin, options);
  return {
    send({ maxBytes, encoding, ...request }, onReply, onError) {
      const chunks: Buffer[] = [];
      let [status, sizeBytes] = [0, 0];
      let controller: Dispatcher.DispatchController | undefined;
      let givenUp: Error | undefined;
      pool.dispatch(request, {
        onRequestStart(started) {
          controller = started;
          if (givenUp) started.abort(givenUp);
        },
        onResponseStart(_, statusCode) {
          status = statusCode;
        },
        onResponseData(reading, chunk) {
          sizeBytes += chunk.length;
          if (sizeBytes > maxBytes) reading.abort(replyTooLarge());
          else chunks.push(chunk);
        },
        onResponseEnd: () => onReply({ status, text: Buffer.concat(chunks).toString(encoding) }),
        onResponseError: (_, error) => onError(error),
      });
      return (why) => {
        givenUp = why;
        controller?.abort(why);
      };
    },
    close: () => pool.destroy(),
  };
}
