/** @typedef {{ code: string, reason: string, fix: string }} Problem */

export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if the gateway itself gave no answer. @param {number} atMs */
  constructor(message, status, atMs) {
    super(message);
    this.status = status;
    /** By the gateway's clock if it, or a proxy, told the time. */
    this.atMs = atMs;
  }
}

/** @param {Problem | undefined} problem */
export const problemText = (problem) => (problem ? `${problem.reason} ${problem.fix}` : "");

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Gives the reply's JSON, or rejects with a Refusal.
 * @param {string} path
 * @param {{ query?: Record<string, string>, method?: string, token?: string, body?: object, withinMs?: number, signal?: AbortSignal }} options
 */
export async function call(path, { query, method, token, body, withinMs = 5_000, signal } = {}) {
  if (token !== undefined && !/^[!-~]+$/.test(token)) throw new Refusal("A token is ASCII without spaces.", 401, 0);
  const limit = AbortSignal.timeout(withinMs);
  const reply = await fetch(query ? `${path}?${new URLSearchParams(query)}` : path, {
    method,
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": "application/json" }),
    },
    body: JSON.stringify(body),
    signal: signal ? AbortSignal.any([signal, limit]) : limit,
  }).catch(() => undefined);
  if (reply?.status === 204) return undefined;
  const json = await reply?.json().catch(() => undefined);
  if (reply?.ok && json) return json;
  const atMs = Date.parse(reply?.headers.get("date") ?? "") || Date.now();
  if (reply && json?.reason) throw new Refusal(problemText(json), reply.status, atMs);
  const proxy = reply && !reply.ok ? ` A proxy answered ${reply.status} in its place.` : "";
  throw new Refusal(`The gateway does not answer.${proxy}`, 0, atMs);
}
