// What `copy` and `run` need to serve their status, without the gateway's other libraries.

export { watchFeed } from "./feed-watch.ts";
export { Parts } from "./parts.ts";
export { serveStatus } from "./status-server.ts";
