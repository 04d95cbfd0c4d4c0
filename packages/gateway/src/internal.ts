// For the other Kova Feed packages. Nothing here is promised to stay.
export { isLoopback, listenAddressOf } from "./address.ts";
export { serveRelayStatus } from "./relay-status.ts";
