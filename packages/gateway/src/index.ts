export { readConfig } from "@kova-feed/config";
export type { Gateway, GatewayOptions } from "./gateway.ts";
export { startGateway } from "./gateway.ts";
export { testWebhook } from "./webhook.ts";
