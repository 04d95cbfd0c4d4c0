import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { IggyModel } from "./model.ts";

/** Takes a real Iggy's place: the model, on a port. */
export class StandIn {
  readonly pid = undefined;
  readonly model: IggyModel;
  /** Once it has started, the one that the system chose for 0. */
  port: number;
  /** Runs after each request. */
  onAnswered: ((method: string) => void) | undefined;
  readonly #host: string;
  readonly #node: number;
  #server: Server | undefined;

  constructor(port: number, model: IggyModel, node = 0, host = "127.0.0.1") {
    this.#host = host;
    this.#node = node;
    this.model = model;
    this.port = port;
  }

  async start(): Promise<void> {
    if (this.#server) return;
    this.model.cluster?.returns(this.#node);
    const server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
      const { method = "GET", url: path = "/", headers } = request;
      if (isFromBrowser(request)) return void response.writeHead(403, { connection: "close" }).end();
      const { status, text } = await buffer(request)
        .then((body) =>
          this.model.answer({ method, path, authorization: headers.authorization, body, node: this.#node }),
        )
        .catch(() => ({ status: 400, text: "" }));
      response.writeHead(status).end(text);
      this.onAnswered?.(method);
    });
    await once(server.listen(this.port, this.#host), "listening");
    this.#server = server;
    this.port = (server.address() as AddressInfo).port;
  }

  stop(): Promise<void> {
    return this.#end("stop");
  }

  kill(): Promise<void> {
    return this.#end("crash");
  }

  wipe(): Promise<void> {
    return this.#whileKilled(() => this.model.wipe());
  }

  backUp(): Promise<void> {
    return this.#whileKilled(() => this.model.backUp());
  }

  restore(): Promise<void> {
    return this.#whileKilled(() => this.model.restore());
  }

  async #whileKilled(change: () => void): Promise<void> {
    await this.kill();
    change();
    await this.start();
  }

  async #end(how: "stop" | "crash"): Promise<void> {
    const server = this.#server;
    if (!server) return;
    this.#server = undefined;
    if (this.model.cluster) this.model.cluster.goes(this.#node);
    else this.model.end(how);
    server.close().closeAllConnections();
    await once(server, "close");
  }
}

/** The login is often the sample one, so a web page must not get as far as trying it. */
function isFromBrowser({ headers }: IncomingMessage): boolean {
  return headers.origin !== undefined || headers["sec-fetch-site"] !== undefined;
}
