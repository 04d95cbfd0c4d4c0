// Signs and sends one request of a webhook. Nothing that it says names the URL or a header's value, which hold secrets.

import { validateHeaderValue } from "node:http";
import { FeedError, type WebhookSection } from "@kova-feed/protocol";
import { AbortScope, digestOf, durationMs } from "@kova-feed/runtime";
import { Webhook } from "standardwebhooks";
import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";

export interface Message {
  kind: "record" | "notice" | "test";
  /** The same for every retry. */
  key: string;
  body: string;
  redriven?: boolean | undefined;
}

export interface Answer {
  status: number;
  /** One sentence with the status, and the start of the reply unless it is a success. */
  text: string;
  isSuccess: boolean;
  retryAfterMs: number;
}

const EXCERPT_LENGTH = 200;
/** Enough beyond the excerpt that a secret is not cut in two before it is masked. */
const READ_BYTES = 16 * 1024;
const OWN_HEADERS =
  /^(webhook-.*|kova-.*|content-(type|length)|host|connection|transfer-encoding|keep-alive|upgrade|expect)$/;

/** Seconds or an HTTP date. */
function retryAfterMsIn(header: string | string[] | undefined): number {
  if (typeof header !== "string") return 0;
  return /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now() || 0;
}

function headersOf({ name, headers = {} }: WebhookSection): Record<string, string> {
  const entries = Object.entries(headers).map(([key, given]) => {
    const refuse = (why: string, fix: string) =>
      new FeedError("BAD_CONFIG", `The header ${JSON.stringify(key)} of the webhook "${name}" ${why}.`, fix);
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(key) || OWN_HEADERS.test(key.toLowerCase()))
      throw refuse("cannot be set", "Leave it out.");
    const value = (typeof given === "string" ? given : process.env[given.env])?.trim();
    if (!value) throw refuse("has no value", `Set ${typeof given === "string" ? "one" : `the variable ${given.env}`}.`);
    try {
      validateHeaderValue(key, value);
    } catch {
      throw refuse("holds a character that HTTP does not allow", "Remove any line break.");
    }
    return [key.toLowerCase(), value];
  });
  return Object.fromEntries(entries);
}

async function startOf(body: Dispatcher.ResponseData["body"]): Promise<string> {
  let read = Buffer.alloc(0);
  for await (const chunk of body) {
    read = Buffer.concat([read, chunk]);
    if (read.length >= READ_BYTES) break;
  }
  return read.toString();
}

export class WebhookSender implements AsyncDisposable {
  readonly #url: URL;
  readonly #signers: Webhook[];
  readonly #headers: Record<string, string>;
  readonly #timeoutMs: number;
  readonly #proxy: Dispatcher | undefined;

  constructor(webhook: WebhookSection) {
    const { name, url, secret, timeout = "15s" } = webhook;
    let login: string;
    try {
      this.#url = new URL(url);
      this.#signers = [secret]
        .flat()
        .join(" ")
        .split(" ")
        .map((each) => new Webhook(each));
      login = Buffer.from(decodeURIComponent(`${this.#url.username}:${this.#url.password}`)).toString("base64");
    } catch {
      const fix = 'Give a whole URL, and a secret of "whsec_" and base64.';
      throw new FeedError("BAD_CONFIG", `The url or secret of the webhook "${name}" is not valid.`, fix);
    }
    this.#headers = { ...(this.#url.username && { authorization: `Basic ${login}` }), ...headersOf(webhook) };
    this.#timeoutMs = durationMs(timeout);
    // Without one, a program's own global dispatcher applies.
    const hasProxy = Object.entries(process.env).some(([key, value]) => value && /^https?_proxy$/i.test(key));
    this.#proxy = hasProxy ? new EnvHttpProxyAgent() : undefined;
  }

  /** Rejects if there is no answer. */
  async send({ kind, key, body, redriven }: Message, signal?: AbortSignal): Promise<Answer> {
    using scope = new AbortScope(signal);
    const late = () => scope.abort(new Error(`The receiver did not answer in ${this.#timeoutMs} ms.`));
    const timer = setTimeout(late, this.#timeoutMs);
    const [id, now] = [`msg_${digestOf(key).slice(0, 32)}`, new Date()];
    const headers = {
      ...this.#headers,
      "content-type": "application/json",
      "kova-kind": kind,
      ...(redriven && { "kova-redriven": "true" }),
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": this.#signers.map((signer) => signer.sign(id, now, body)).join(" "),
    };
    try {
      const reply = await request(this.#url, {
        method: "POST",
        headers,
        body,
        signal: scope.signal,
        dispatcher: this.#proxy,
        headersTimeout: 0,
      });
      const status = reply.statusCode;
      const [isSuccess, start] = [status >= 200 && status < 300, await startOf(reply.body).catch(() => "")];
      const excerpt = isSuccess ? "" : this.#masked(start).replace(/\s+/g, " ").trim().slice(0, EXCERPT_LENGTH);
      const hint = !isSuccess && status < 400 ? " Redirects are not followed." : "";
      const text = `The receiver answered ${status}.${hint}${excerpt && ` It said: ${excerpt}`}`;
      return { status, text, isSuccess, retryAfterMs: retryAfterMsIn(reply.headers["retry-after"]) };
    } finally {
      clearTimeout(timer);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#proxy?.destroy();
  }

  /** A receiver may quote what it was sent, such as a token without its scheme. */
  #masked(text: string): string {
    const { pathname, searchParams } = this.#url;
    const secrets = [...Object.values(this.#headers), ...searchParams.values(), pathname].flatMap((each) =>
      each.split(" "),
    );
    return secrets
      .filter(({ length }) => length >= 4)
      .reduce((masked, secret) => masked.replaceAll(secret, "***"), text);
  }
}
