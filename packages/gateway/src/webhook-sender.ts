// Signs and sends one request of a webhook. Nothing that it says names the URL or a header's value, which hold secrets.

import { validateHeaderValue } from "node:http";
import { FeedError, type WebhookSection } from "@kova-feed/protocol";
import { AbortScope, digestOf, durationMs, type TracePlace } from "@kova-feed/runtime";
import { Webhook } from "standardwebhooks";
import { type Dispatcher, request } from "undici";
import { SecretMask } from "./secret-mask.ts";
import { proxyFor } from "./webhook-proxy.ts";
import { basicLoginOf, secretsInHeader, secretsInUrl } from "./webhook-secrets.ts";
import { requestInSpan } from "./webhook-span.ts";

export interface Message {
  kind: "record" | "notice" | "test";
  /** The same for every retry. */
  key: string;
  body: string;
  redriven?: boolean | undefined;
  /** The span that made the write. */
  trace?: TracePlace | undefined;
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
/** Common firewalls refuse a request that has none. */
const USER_AGENT = { "user-agent": "kova-feed" };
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
  return read.subarray(0, READ_BYTES).toString();
}

export class WebhookSender implements AsyncDisposable {
  readonly #name: string;
  readonly #url: URL;
  readonly #signers: Webhook[];
  readonly #headers: Record<string, string>;
  readonly #timeoutMs: number;
  readonly #proxy: Dispatcher | undefined;
  readonly #mask: SecretMask;

  constructor(webhook: WebhookSection) {
    const { name, url, secret, timeout = "15s" } = webhook;
    this.#name = name;
    const signingSecrets = [secret].flat().flatMap((each) => each.split(" "));
    let login: string | undefined;
    try {
      this.#url = new URL(url);
      this.#signers = signingSecrets.map((each) => new Webhook(each));
      login = basicLoginOf(this.#url);
    } catch {
      const fix = 'Give a whole URL, and a secret of "whsec_" and base64.';
      throw new FeedError("BAD_CONFIG", `The url or secret of the webhook "${name}" is not valid.`, fix);
    }
    const configured = headersOf(webhook);
    this.#headers = { ...USER_AGENT, ...(login && { authorization: login }), ...configured };
    this.#timeoutMs = durationMs(timeout);
    const proxy = proxyFor(this.#url, USER_AGENT);
    // Without one, a program's own global dispatcher applies.
    this.#proxy = proxy?.dispatcher;
    this.#mask = new SecretMask([
      ...secretsInUrl(this.#url),
      ...Object.values(configured).flatMap(secretsInHeader),
      ...signingSecrets.map((each) => each.replace(/^whsec_/, "")),
      ...(proxy?.secrets ?? []),
    ]);
  }

  /** Rejects if there is no answer. */
  send(message: Message, signal?: AbortSignal): Promise<Answer> {
    return requestInSpan(this.#name, message.trace, (traceparent) => this.#post(message, traceparent, signal));
  }

  async #post({ kind, key, body, redriven }: Message, traceparent?: string, signal?: AbortSignal): Promise<Answer> {
    using scope = new AbortScope(signal);
    const late = () => scope.abort(new Error(`The receiver did not answer in ${this.#timeoutMs} ms.`));
    const timer = setTimeout(late, this.#timeoutMs);
    const [id, now] = [`msg_${digestOf(key).slice(0, 32)}`, new Date()];
    const headers = {
      ...this.#headers,
      "content-type": "application/json",
      "kova-kind": kind,
      ...(redriven && { "kova-redriven": "true" }),
      ...(traceparent && { traceparent }),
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
      const excerpt = isSuccess ? "" : this.#mask.apply(start).replace(/\s+/g, " ").trim().slice(0, EXCERPT_LENGTH);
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
}
