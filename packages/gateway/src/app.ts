import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import swagger from "@fastify/swagger";
import type { TypeBoxTypeProvider } from "@fastify/type-provider-typebox";
import { type ErrorCode, FeedError, isFeedError, type Logger, type Problem } from "@kova-feed/protocol";
import { messageOf, problemOf } from "@kova-feed/runtime";
import fastify, { type FastifyBaseLogger, type FastifyError, type FastifyInstance } from "fastify";
import { LIMITS } from "./schemas.ts";

export type App = FastifyInstance<Server, IncomingMessage, ServerResponse, FastifyBaseLogger, TypeBoxTypeProvider>;

const STATUS_OF: Partial<Record<ErrorCode, number>> = {
  BAD_OPTION: 400,
  BAD_CONDITION: 400,
  BAD_CURSOR: 400,
  NOT_FOUND: 404,
};
const SEE_THE_API = "/openapi.json lists the routes, their parameters and their limits.";

export function refusal(statusCode: number, code: ErrorCode, reason: string, fix: string): FeedError {
  return Object.assign(new FeedError(code, reason, fix), { statusCode });
}

function refusalOf(error: FastifyError): [status: number, Problem] {
  const chosen = error.statusCode;
  if (isFeedError(error)) return [chosen ?? STATUS_OF[error.code] ?? 503, problemOf(error)];
  const { statusCode = 500, validation } = error as FastifyError;
  const unknown = validation?.[0]?.params.additionalProperty;
  const reason = unknown ? `There is no parameter ${JSON.stringify(unknown)}.` : messageOf(error);
  return [statusCode, statusCode < 500 ? { code: "BAD_REQUEST", reason, fix: SEE_THE_API } : problemOf(error)];
}

function refuseUnparsed({ code }: { code: string }, socket: Socket): void {
  const tooLarge = code === "HPE_HEADER_OVERFLOW";
  const reason = tooLarge
    ? `The URL and headers are over ${LIMITS.requestBytes} bytes.`
    : "The request is not valid HTTP.";
  const body = JSON.stringify({ code: "BAD_REQUEST", reason, fix: SEE_THE_API });
  const head = `HTTP/1.1 ${tooLarge ? "413 Content Too Large" : "400 Bad Request"}\r\nconnection: close`;
  if (!socket.writable) socket.destroy();
  else socket.setTimeout(1_000, () => socket.destroy()).end(`${head}\r\ncontent-type: application/json\r\n\r\n${body}`);
}

/** A server with our limits, our errors and its OpenAPI document, and no other route yet. */
export async function createApp(logger: Logger): Promise<App> {
  const app = fastify({
    http: { maxHeaderSize: LIMITS.requestBytes },
    bodyLimit: LIMITS.bodyBytes,
    requestTimeout: 30_000,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    clientErrorHandler: refuseUnparsed,
    ajv: { customOptions: { removeAdditional: false } },
  }).withTypeProvider<TypeBoxTypeProvider>();
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Kova Feed", version: "1" },
      components: {
        securitySchemes: {
          token: { type: "http", scheme: "bearer" },
          access: { type: "http", scheme: "bearer", bearerFormat: "JWT", description: "A token with a scope." },
          admin: { type: "http", scheme: "bearer", description: "feed.http.admin_token" },
        },
      },
      security: [{ token: [] }, {}],
    },
  });
  app.addHook("onRequest", async ({ query }, reply) => {
    reply.headers({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
    // So that a client's first request can leave `after=` empty. An empty `access=` is a token that is not valid.
    const given = query as Record<string, unknown>;
    for (const key of Object.keys(given)) if (given[key] === "" && key !== "access") delete given[key];
  });
  app.setErrorHandler((error: FastifyError, _, reply) => {
    const [status, problem] = refusalOf(error);
    if (status === 500) logger.error({}, `A request failed: ${problem.reason}`);
    if (status === 401) reply.header("www-authenticate", "Bearer");
    if (status === 429 || status === 503) reply.header("retry-after", "1");
    return reply.code(status).send(problem);
  });
  app.setNotFoundHandler((_, reply) =>
    reply.code(404).send({ code: "NOT_FOUND", reason: "There is no such route.", fix: SEE_THE_API }),
  );
  app.get("/openapi.json", { schema: { hide: true, security: [] } }, () => app.swagger());
  return app;
}
