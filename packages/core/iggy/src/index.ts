export { brokerOver, openStore, parseAddress } from "./connect.ts";
export type { Transport } from "./http-transport.ts";
