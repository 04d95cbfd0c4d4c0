import type { Condition, Listener } from "@kova-feed/delivery";
import { listen } from "@kova-feed/listener";
import { FeedError, type FeedSection, type Logger, type WebhookConfig } from "@kova-feed/protocol";
import { AbortScope, digestOf } from "@kova-feed/runtime";
import { Webhook } from "standardwebhooks";
import { request } from "undici";

const TIMEOUT_MS = 15_000;

/** Seconds or an HTTP date. */
function retryAfterMs(header: string | string[] | undefined): number {
  if (typeof header !== "string") return 0;
  return /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now() || 0;
}

/** Errors never name the URL, which often holds a secret. */
function posterFor({ name, url: address, secret }: WebhookConfig) {
  let url: URL;
  let signer: Webhook;
  let login: string;
  try {
    url = new URL(address);
    signer = new Webhook(secret);
    login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  } catch {
    const fix = 'Give a whole URL, and a secret of "whsec_" and base64.';
    throw new FeedError("BAD_CONFIG", `The url or secret of the webhook "${name}" is not valid.`, fix);
  }
  return async (kind: "record" | "notice", key: string, body: string, signal: AbortSignal): Promise<void> => {
    using scope = new AbortScope(signal);
    const timer = setTimeout(
      () => scope.abort(new Error(`The receiver did not answer in ${TIMEOUT_MS} ms.`)),
      TIMEOUT_MS,
    );
    const id = `msg_${digestOf(key).slice(0, 32)}`;
    const now = new Date();
    const headers = {
      "content-type": "application/json",
      "kova-kind": kind,
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": signer.sign(id, now, body),
      ...(url.username && { authorization: `Basic ${login}` }),
    };
    try {
      const reply = await request(url, { method: "POST", headers, body, signal: scope.signal });
      await reply.body.dump().catch(() => {});
      if (reply.statusCode >= 200 && reply.statusCode < 300) return;
      const hint = reply.statusCode < 400 ? " Redirects are not followed." : "";
      const error = new Error(`The receiver answered ${reply.statusCode}.${hint}`);
      throw Object.assign(error, { retryAfterMs: retryAfterMs(reply.headers["retry-after"]) });
    } finally {
      clearTimeout(timer);
    }
  };
}

/** Each webhook is a group of its own, so several gateways share its work. */
export function startWebhook(
  config: FeedSection,
  webhook: WebhookConfig,
  logger: Logger,
  signal: AbortSignal,
): Promise<Listener> {
  const post = posterFor(webhook);
  return listen({
    config,
    logger,
    signal,
    group: `webhook-${webhook.name}`,
    when: webhook.when as Condition | undefined,
    attempts: webhook.attempts,
    onChange: (change, context) => post("record", change.idempotencyKey, context.json, context.signal),
    onNotice: (notice, context) => post("notice", JSON.stringify(notice), JSON.stringify(notice), context.signal),
  });
}
