export { brokerOver, openStore, parseAddresses } from "./connect.ts";
export type { Transport } from "./http-transport.ts";
