import { FeedError, isFeedError } from "@kova-feed/protocol";
import { type Credentials, isObject, messageOf, parseJson } from "@kova-feed/protocol/internal";
import { type Dispatcher, Pool } from "undici";
import { type CallOptions, DEFAULT_TIMEOUT_MS, maxReplyBytes } from "./broker.ts";
import { errorFor, loginRefused, replyTooLarge, unreachable } from "./refusals.ts";

export interface Request extends CallOptions {
  method: "GET" | "POST" | "DELETE";
  path: string;
  /** Completes "Iggy refused to …". */
  action: string;
  body?: Buffer | string;
  maxBytes?: number;
}

interface Reply {
  status: number;
  text: string;
}

/** One login. A restart of the server ends it. */
export interface Login {
  token: string;
  /** The topic options that the server accepts; undefined on 0.8, which has none. */
  topicOptions: string[] | undefined;
}

const TLS_FAULT = /CERT|ERR_SSL|ERR_TLS|SELF_SIGNED|UNABLE_TO_VERIFY/;

/** Requests to Iggy's HTTP API: connections, timeouts, login, and errors in our terms. */
export class HttpClient {
  readonly #url: URL;
  readonly #prefix: string;
  readonly #credentials: Credentials;
  readonly #guessFix: string | undefined;
  readonly #pool: Pool;
  #login: Promise<Login> | undefined;
  #metIggy = false;

  /** `guessFix` is the next step when `url` is not what the user wrote, and no Iggy is found there. */
  constructor(url: URL, credentials: Credentials, guessFix?: string) {
    this.#url = url;
    this.#prefix = url.pathname.replace(/\/$/, "");
    this.#credentials = credentials;
    this.#guessFix = guessFix;
    this.#pool = new Pool(url.origin, { connections: 160, headersTimeout: 0, bodyTimeout: 0 });
  }

  /** Runs `calls` under one login. If that has lapsed, logs in again and runs all of them again. */
  async withLogin<T>(calls: (login: Login) => Promise<T>): Promise<T> {
    for (let renewed = false; ; renewed = true) {
      this.#login ??= this.#logIn();
      const attempt = this.#login;
      let login: Login | undefined;
      try {
        login = await attempt;
        return await calls(login);
      } catch (error) {
        const lapsed = login !== undefined && (error as Error).cause === LAPSED;
        if ((lapsed || !login) && this.#login === attempt) this.#login = undefined;
        if (!lapsed || renewed) throw error;
      }
    }
  }

  async call<T>(token: string | undefined, request: Request): Promise<T> {
    const { status, text } = await this.#exchange(request, token);
    const body = text === "" ? undefined : parseJson(text);
    if (status >= 200 && status < 300) return body as T;
    if (status === 401) {
      const reason = `Iggy at ${this.#url.host} no longer accepts the login.`;
      throw new FeedError("UNREACHABLE", reason, "It is being renewed.", { cause: LAPSED });
    }
    const { id, reason } = isObject(body) ? body : { id: undefined, reason: undefined };
    const refusal = { status, id: Number(id), reason: String(reason ?? `HTTP ${status}`).slice(0, 200) };
    throw errorFor(this.#url.host, request.action, refusal);
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  async #logIn(): Promise<Login> {
    await this.#expectIggy();
    const path = "token" in this.#credentials ? "/personal-access-tokens/login" : "/users/login";
    const request = { method: "POST", path, action: "log in", body: JSON.stringify(this.#credentials) } as const;
    const reply = await this.call<{ access_token?: { token: string } }>(undefined, request).catch(
      (error: FeedError) => {
        throw error.retriable && error.cause !== LAPSED ? error : loginRefused(this.#url.host);
      },
    );
    const token = reply?.access_token?.token;
    if (!token) throw this.#notIggy();
    try {
      const options = await this.call<{ key: string }[]>(token, {
        method: "GET",
        path: "/options/topic",
        action: "list options",
      });
      return { token, topicOptions: options.map(({ key }) => key) };
    } catch (error) {
      if (isFeedError(error, "NOT_FOUND")) return { token, topicOptions: undefined };
      throw error;
    }
  }

  /** Asked without credentials, so that a password never goes to something else on that port. */
  async #expectIggy(): Promise<void> {
    const get = (path: string) =>
      this.#exchange({ method: "GET", path, action: "answer", maxBytes: 2 ** 20 }, undefined);
    const ping = await get("/ping").catch((error) => {
      throw isFeedError(error, "TOO_LARGE") ? this.#notIggy() : error;
    });
    if (ping.text === "pong" && (await get("/streams")).status === 401) this.#metIggy = true;
    // A proxy in front of a restarting Iggy answers with its own pages.
    else if (ping.status >= 500 || this.#metIggy) throw unreachable(this.#url.host, `HTTP ${ping.status}`);
    else throw this.#notIggy();
  }

  #exchange(request: Request, token: string | undefined): Promise<Reply> {
    const { method, body, signal, timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = maxReplyBytes(Infinity) } = request;
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": "application/json" }),
    };
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let [status, sizeBytes] = [0, 0];
      let controller: Dispatcher.DispatchController | undefined;
      let failure: Error | undefined;
      const finish = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", cancel);
      };
      const fail = (error: Error) => {
        if (failure) return;
        failure = error;
        finish();
        reject(error);
        controller?.abort(error);
      };
      const cancel = () => fail(unreachable(this.#url.host, "the call was cancelled"));
      const timer = setTimeout(() => fail(unreachable(this.#url.host, `no answer in ${timeoutMs} ms`)), timeoutMs);
      if (signal?.aborted) return cancel();
      signal?.addEventListener("abort", cancel);
      this.#pool.dispatch(
        { method, path: this.#prefix + request.path, headers, body },
        {
          onRequestStart: (started) => {
            controller = started;
            if (failure) started.abort(failure);
          },
          onResponseStart: (_, statusCode) => {
            status = statusCode;
          },
          onResponseData: (_, chunk) => {
            sizeBytes += chunk.length;
            if (sizeBytes > maxBytes) fail(replyTooLarge());
            else chunks.push(chunk);
          },
          onResponseEnd: () => {
            finish();
            resolve({ status, text: Buffer.concat(chunks).toString() });
          },
          onResponseError: (_, error) => fail(this.#classify(error)),
        },
      );
    });
  }

  #notIggy(): FeedError {
    const fix = this.#guessFix ?? "Set feed.address to it; its default port is 3000.";
    return new FeedError("NOT_IGGY", `What answers at ${this.#url.host} is not Iggy's HTTP API.`, fix);
  }

  #classify(error: Error): FeedError {
    const code = (error as NodeJS.ErrnoException).code ?? "";
    if (error.name === "HTTPParserError" && !this.#metIggy) return this.#notIggy();
    if (!TLS_FAULT.test(code) || this.#metIggy) {
      return unreachable(this.#url.host, code || messageOf(error), this.#metIggy ? undefined : this.#guessFix);
    }
    const fix = "For a private authority set NODE_EXTRA_CA_CERTS; for a server without TLS use http://.";
    return new FeedError("BAD_CONFIG", `TLS with Iggy at ${this.#url.host} failed (${code}).`, fix);
  }
}

const LAPSED = "login lapsed";
