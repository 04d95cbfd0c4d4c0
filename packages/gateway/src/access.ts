/**
 * Decides who may call a route. The token reads and works in HTTP groups, and its cookie only reads. The admin token
 * may do anything. An access token reads the changes in its scope, and nothing else. A page of another origin may read if `origins` lists it, and can never change anything.
 */

import { createHmac, timingSafeEqual } from "node:crypto";
import { SCOPE_CLAIM } from "@kova-feed/condition";
import { isLoopback } from "@kova-feed/config";
import type { FeedSection } from "@kova-feed/protocol";
import { Type } from "@sinclair/typebox";
import { parse, serialize } from "cookie";
import type { FastifyRequest } from "fastify";
import { type App, refusal } from "./app.ts";
import { signOfProxy } from "./forwarding.ts";
import { claimsIn, type Grant, grantFor } from "./grant.ts";
import { REFUSALS } from "./schemas.ts";
import type { ScopeGuard } from "./scope-guard.ts";

const COOKIE = "kova_feed";
const SESSION_SECONDS = 12 * 3_600;

/** The `security` of a route that applies `grantOf`. */
export const WITH_SCOPE: Record<string, string[]>[] = [{ token: [] }, { access: [] }, {}];

const grants = new WeakMap<FastifyRequest, Grant>();

/** Undefined for a request that may read everything. */
export function grantOf(request: FastifyRequest): Grant | undefined {
  return grants.get(request);
}

function bearerOf({ headers }: FastifyRequest): string {
  return /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
}

/** It binds the request whatever else that has. A developer's own cookie must not hide a scope that does not work. */
function accessTokenOf(request: FastifyRequest): unknown {
  const { access } = request.query as { access?: unknown };
  const bearer = bearerOf(request);
  return access ?? (claimsIn(bearer)?.[SCOPE_CLAIM] === undefined ? undefined : bearer);
}

function noToken(key: string): Error {
  return refusal(
    401,
    "LOGIN_REFUSED",
    "The token is missing or wrong.",
    `Send ${key} as \`Authorization: Bearer TOKEN\`.`,
  );
}

function noAccess(): Error {
  const fix =
    "From a browser, send a signed token as ?access=. Only a server may send feed.http.token, which reads everything.";
  return refusal(401, "LOGIN_REFUSED", "The token is missing or wrong.", fix);
}

/**
 * A browser sends `Sec-Fetch-Site` only over TLS or to localhost, and `Host` proves nothing behind a proxy. Where neither
 * tells, the browser still asks before it sends JSON or a token, and that is never granted for a change.
 */
function isFromOtherOrigin({ headers }: FastifyRequest, origins: readonly string[]): boolean {
  const { origin = "", "sec-fetch-site": site } = headers;
  return site === undefined ? origin === "null" || origins.includes(origin) : site !== "same-origin" && site !== "none";
}

/** With no token, only this machine may read. */
function requireLocal(request: FastifyRequest, origins: readonly string[]): void {
  const sign = signOfProxy(request.raw, origins);
  if (sign) {
    const reason = `Without a token, no request through a proxy is served. This looks like one: ${sign}.`;
    throw refusal(403, "FORBIDDEN", reason, "Set feed.http.token, and send it as `Authorization: Bearer TOKEN`.");
  }
  // Any web page can point a name of its own at 127.0.0.1, and would then be allowed to read the replies.
  if (isLoopback(request.hostname)) return;
  const reason = "Without a token, only requests addressed to localhost are served.";
  throw refusal(403, "FORBIDDEN", reason, "Use 127.0.0.1 or localhost, or set feed.http.token.");
}

function addOrigins(app: App, origins: readonly string[]): void {
  app.addHook("onRequest", async (request, reply) => {
    const { method, headers } = request;
    if (method !== "GET" && method !== "OPTIONS" && isFromOtherOrigin(request, origins))
      throw refusal(403, "FORBIDDEN", "A page of another origin may only read.", "Send this from a server.");
    // On the raw reply, so that an event stream has them too.
    if (origins.length > 0) reply.raw.setHeader("vary", "origin");
    if (!origins.includes(headers.origin ?? "")) return;
    reply.raw.setHeader("access-control-allow-origin", headers.origin as string);
    if (method !== "OPTIONS" || headers["access-control-request-method"] !== "GET") return;
    const allowed = { "access-control-allow-headers": "authorization, last-event-id", "access-control-max-age": 600 };
    return reply.headers(allowed).code(204).send();
  });
}

/** Guards every route whose schema does not say `security: []`. */
export function addAccess(app: App, http: FeedSection["http"] = {}, guard: ScopeGuard): void {
  const { token, admin_token: adminToken, origins = [] } = http;
  const signingSecrets = [http.signing_secret ?? []].flat();
  const sign = (text: string) =>
    createHmac("sha256", token ?? "")
      .update(text)
      .digest();
  const same = (a: string, b: string) => timingSafeEqual(sign(a), sign(b));
  const sessionUntil = (seconds: number) => `${seconds}.${sign(`session ${seconds}`).toString("base64url")}`;
  const bears = (request: FastifyRequest, wanted: string | undefined) =>
    wanted !== undefined && same(bearerOf(request), wanted);
  const hasSession = ({ headers }: FastifyRequest) => {
    const session = parse(headers.cookie ?? "")[COOKIE] ?? "";
    const seconds = Number.parseInt(session, 10);
    return seconds > Date.now() / 1000 && same(session, sessionUntil(seconds));
  };

  addOrigins(app, origins);
  app.addHook("onRequest", async (request) => {
    const security = request.routeOptions.schema?.security;
    if (security?.length === 0) return;
    const takesScope = security?.some((each) => "access" in each);
    const accessToken = accessTokenOf(request);
    if (accessToken !== undefined) {
      const grant = await grantFor(accessToken, signingSecrets);
      if (!takesScope)
        throw refusal(403, "FORBIDDEN", "An access token only reads changes.", "Use /v1/events or /v1/changes.");
      const refused = guard.refusalOf(grant.scope);
      if (refused) throw refused;
      return void grants.set(request, grant);
    }
    if (bears(request, adminToken)) return;
    if (security?.[0]?.admin) {
      if (adminToken) throw noToken("feed.http.admin_token");
      throw refusal(
        403,
        "FORBIDDEN",
        "This gateway has no admin token.",
        "Set feed.http.admin_token, or use the command.",
      );
    }
    if (token) {
      if (bears(request, token) || (request.method === "GET" && hasSession(request))) return;
      // A JWT without a scope gets the reason why it is refused.
      if (signingSecrets.length > 0 && claimsIn(bearerOf(request))) await grantFor(bearerOf(request), signingSecrets);
      throw takesScope && signingSecrets.length > 0 ? noAccess() : noToken("feed.http.token");
    }
    requireLocal(request, origins);
  });

  const response = { 204: Type.Null(), ...REFUSALS };
  app.post(
    "/v1/session",
    { schema: { summary: "Exchange the token for a cookie", response } },
    async ({ headers }, reply) => {
      const session = sessionUntil(Math.floor(Date.now() / 1000) + SESSION_SECONDS);
      const secure = headers.origin?.startsWith("https:");
      const cookie = serialize(COOKIE, session, {
        httpOnly: true,
        sameSite: "strict",
        maxAge: SESSION_SECONDS,
        secure,
      });
      return reply.header("set-cookie", cookie).code(204).send(null);
    },
  );
  app.delete(
    "/v1/session",
    { schema: { summary: "Have the browser forget its cookie", security: [], response } },
    async (_, reply) =>
      reply
        .header("set-cookie", serialize(COOKIE, "", { httpOnly: true, sameSite: "strict", maxAge: 0 }))
        .code(204)
        .send(null),
  );
}
