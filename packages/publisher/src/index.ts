export type { Write } from "@kova-feed/codec";
export { readConfig } from "@kova-feed/config";
export type { FeedConfig, Logger, Notice } from "@kova-feed/protocol";
export type { ScanRequest, ScanResult } from "./load/server.ts";
export type { Publisher, PublisherOptions, PublisherStatus, Role, Transaction } from "./publisher.ts";
export { createPublisher } from "./publisher.ts";
