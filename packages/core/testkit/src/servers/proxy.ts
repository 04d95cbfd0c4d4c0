import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { freePort } from "./ports.ts";

/**
 * - `lose_replies`: a request gets through, and the connection is cut in place of its reply.
 * - `hold_replies`, `hold_requests`: they wait until `heal`, even after their sender has given up.
 * - `refuse`: every connection is cut.
 */
export type ProxyFault = "lose_replies" | "hold_replies" | "hold_requests" | "refuse";

/** What the proxy answers to an HTTP request that it keeps to itself. */
export interface OwnReply {
  status: number;
  body?: string;
}

/** A TCP proxy on loopback that breaks in chosen ways. */
export class FaultProxy implements AsyncDisposable {
  /** How many requests or replies a fault has met. */
  interrupted = 0;
  readonly port: number;
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();
  readonly #stalled = new WeakSet<Socket>();
  readonly #doomed = new WeakSet<Socket>();
  #losesRepliesTo: string | undefined;
  #held: (() => void)[] = [];
  #fault: ProxyFault | undefined;
  #answer: ((requestLine: string) => OwnReply | undefined) | undefined;

  static async start(targetPort: number): Promise<FaultProxy> {
    const proxy = new FaultProxy(await freePort(), targetPort);
    await once(proxy.#server.listen(proxy.port, "127.0.0.1"), "listening");
    return proxy;
  }

  private constructor(port: number, targetPort: number) {
    this.port = port;
    this.#server = createServer({ noDelay: true }, (client) => {
      const upstream = connect({ port: targetPort, host: "127.0.0.1", noDelay: true });
      this.#forward(client, upstream, "hold_requests");
      this.#forward(upstream, client, "hold_replies");
    });
  }

  /** The same address, through this proxy. */
  inFrontOf(address: string): string {
    return address.replace(/127\.0\.0\.1:\d+/, `127.0.0.1:${this.port}`);
  }

  break(fault: ProxyFault): void {
    this.#fault = fault;
    if (fault === "refuse") for (const socket of this.#sockets) socket.destroy();
  }

  /** Until `heal`, a request that holds this text gets through, and its connection is cut in place of its reply. */
  loseRepliesTo(text: string): void {
    this.#losesRepliesTo = text;
  }

  /** Until `heal`, answers in the server's place each HTTP request for which `answer` has a reply. */
  impersonate(answer: (requestLine: string) => OwnReply | undefined): void {
    this.#answer = answer;
  }

  /** The connections that are open now stay open and never carry another byte. New ones work. */
  stall(): void {
    for (const socket of this.#sockets) this.#stalled.add(socket);
  }

  heal(): void {
    this.#fault = undefined;
    this.#answer = undefined;
    this.#losesRepliesTo = undefined;
    for (const release of this.#held.splice(0)) release();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.break("refuse");
    await once(this.#server.close(), "close");
  }

  #answered(client: Socket, chunk: Buffer): boolean {
    const line = this.#answer && /^(GET|POST|DELETE) \S+/.exec(chunk.toString("latin1", 0, 500))?.[0];
    const reply = line && this.#answer?.(line);
    if (!reply) return false;
    const { status, body = "" } = reply;
    client.end(`HTTP/1.1 ${status} Proxy\r\nconnection: close\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
    this.interrupted++;
    return true;
  }

  #forward(from: Socket, to: Socket, heldBy: ProxyFault): void {
    const pass = (step: () => void) => (this.#fault === heldBy ? this.#held.push(step) : step());
    this.#sockets.add(from);
    from.on("error", () => {});
    from.on("close", () => {
      this.#sockets.delete(from);
      pass(() => to.end());
    });
    from.on("data", (chunk) => {
      if (heldBy === "hold_requests" && (from.writableEnded || this.#answered(from, chunk))) return;
      if (heldBy === "hold_requests" && this.#losesRepliesTo && chunk.includes(this.#losesRepliesTo))
        this.#doomed.add(to);
      const cut =
        this.#doomed.has(from) ||
        this.#fault === "refuse" ||
        (this.#fault === "lose_replies" && heldBy === "hold_replies");
      if (cut || this.#fault === heldBy || this.#stalled.has(from)) this.interrupted++;
      if (cut) from.destroy();
      else if (!this.#stalled.has(from)) pass(() => to.write(chunk));
    });
  }
}
