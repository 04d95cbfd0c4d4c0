export type { Credentials, Settings } from "./config.ts";
export { checkConfig, settingsOf } from "./config.ts";
export { hostAndPort, isLoopback, listenAddressOf } from "./listen-address.ts";
export { readConfig } from "./read-config.ts";
