import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { buffer } from "node:stream/consumers";
import type { IggyModel } from "../iggy-model/model.ts";

/** Takes a real Iggy's place: the model, on a port. */
export class StandIn {
  readonly pid = undefined;
  readonly model: IggyModel;
  readonly #port: number;
  readonly #node: number;
  #server: Server | undefined;

  constructor(port: number, model: IggyModel, node = 0) {
    this.#node = node;
    this.model = model;
    this.#port = port;
  }

  async start(): Promise<void> {
    if (this.#server) return;
    this.model.cluster?.returns(this.#node);
    this.#server = createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
      const { method = "GET", url: path = "/", headers } = request;
      const { status, text } = await buffer(request)
        .then((body) =>
          this.model.answer({ method, path, authorization: headers.authorization, body, node: this.#node }),
        )
        .catch(() => ({ status: 400, text: "" }));
      response.writeHead(status).end(text);
    });
    await once(this.#server.listen(this.#port, "127.0.0.1"), "listening");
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
