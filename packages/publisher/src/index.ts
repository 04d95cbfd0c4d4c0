export { readConfig } from "@kova-feed/iggy";
export type { FeedConfig, Logger, Notice } from "@kova-feed/protocol";
export type { Publisher, PublisherOptions, PublisherStatus, Role, Transaction } from "./publisher.ts";
export { createPublisher } from "./publisher.ts";
export type { Write } from "./write.ts";
