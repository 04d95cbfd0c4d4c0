import { createHmac, timingSafeEqual } from "node:crypto";
import { isLoopback } from "@kova-feed/config";
import { Type } from "@sinclair/typebox";
import { parse, serialize } from "cookie";
import type { FastifyRequest } from "fastify";
import type { App } from "./app.ts";
import { REFUSALS } from "./schemas.ts";

const COOKIE = "kova_feed";
const SESSION_SECONDS = 12 * 3_600;

const NO_TOKEN = {
  code: "LOGIN_REFUSED",
  reason: "The token is missing or wrong.",
  fix: "Send feed.http.token as `Authorization: Bearer TOKEN`.",
};
const FOREIGN_HOST = {
  code: "FORBIDDEN",
  reason: "Without a token, only requests addressed to localhost are served.",
  fix: "Use 127.0.0.1 or localhost, or set feed.http.token.",
};

/** Guards every route whose schema does not say `security: []`. */
export function addAccess(app: App, token: string | undefined): void {
  const sign = (text: string) =>
    createHmac("sha256", token ?? "")
      .update(text)
      .digest();
  const same = (a: string, b: string) => timingSafeEqual(sign(a), sign(b));
  const sessionUntil = (seconds: number) => `${seconds}.${sign(`session ${seconds}`).toString("base64url")}`;
  const hasBearer = ({ headers }: FastifyRequest) =>
    same(/^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1] ?? "", token ?? "");
  const hasSession = ({ headers }: FastifyRequest) => {
    const session = parse(headers.cookie ?? "")[COOKIE] ?? "";
    const seconds = Number.parseInt(session, 10);
    return seconds > Date.now() / 1000 && same(session, sessionUntil(seconds));
  };

  app.addHook("onRequest", async (request, reply) => {
    if (request.routeOptions.schema?.security?.length === 0) return;
    // Any web page can point a name of its own at 127.0.0.1, and would then be allowed to read the replies.
    if (!token) return isLoopback(request.hostname) ? undefined : reply.code(403).send(FOREIGN_HOST);
    if (hasBearer(request) || (request.method === "GET" && hasSession(request))) return;
    return reply.code(401).header("www-authenticate", "Bearer").send(NO_TOKEN);
  });

  const schema = { summary: "Exchange the token for a cookie", response: { 204: Type.Null(), ...REFUSALS } };
  app.post("/v1/session", { schema }, async ({ headers }, reply) => {
    const session = sessionUntil(Math.floor(Date.now() / 1000) + SESSION_SECONDS);
    const secure = headers.origin?.startsWith("https:");
    const cookie = serialize(COOKIE, session, { httpOnly: true, sameSite: "strict", maxAge: SESSION_SECONDS, secure });
    return reply.header("set-cookie", cookie).code(204).send(null);
  });
}
