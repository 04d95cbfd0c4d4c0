/** @typedef {{ code: string, reason: string, fix: string }} Problem */

const PROBE_WITHIN_MS = 2_000;
const NO_GATEWAY = "The gateway does not answer.";

export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if the gateway itself gave no answer. @param {string} [code] */
  constructor(message, status, code) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** For a `catch`. Any other error is a bug in the page, and is thrown on. @param {unknown} error */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

/** @param {Problem | undefined} problem */
export const problemText = (problem) => (problem ? `${problem.reason} ${problem.fix}` : "");

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {string} path */
const answers = (path) =>
  fetch(path, { signal: AbortSignal.timeout(PROBE_WITHIN_MS) }).then(
    ({ ok }) => ok,
    () => false,
  );

/** A gateway that waits for a frozen Iggy is as silent as a frozen gateway, but it still serves its files. */
async function causeOfSilence() {
  const [servesFiles, readsIggy] = await Promise.all([answers("page.css"), answers("healthz")]);
  if (!servesFiles) return NO_GATEWAY;
  return readsIggy ? "The gateway is slow to answer." : "Iggy does not answer. The gateway is up, and waits for it.";
}

/**
 * Gives the reply's JSON, or rejects with a Refusal.
 * @param {string} path
 * @param {{ query?: Record<string, string>, method?: string, token?: string, body?: object, withinMs?: number, signal?: AbortSignal }} options
 */
export async function call(path, { query, method, token, body, withinMs = 5_000, signal } = {}) {
  if (token !== undefined && !/^[!-~]+$/.test(token)) throw new Refusal("A token is ASCII without spaces.", 401);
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
  if (reply && json?.reason) throw new Refusal(problemText(json), reply.status, json.code);
  if (limit.aborted) throw new Refusal(await causeOfSilence(), 0);
  const proxy = reply && !reply.ok ? ` A proxy answered ${reply.status} in its place.` : "";
  throw new Refusal(NO_GATEWAY + proxy, 0);
}
