import type { Selection } from "@kova-feed/change-stream";
import type { Redaction } from "@kova-feed/codec";
import type { Register } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import type { Logger, RelayConfig } from "@kova-feed/protocol";
import type { OutageTracker } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import type { PrimaryMonitor } from "./primary-monitor.ts";

/** What a relay keeps from one session with the lease to the next. */
export interface RelayContext {
  name: string;
  config: RelayConfig;
  selection: Selection;
  redaction: Redaction;
  client: MongoClient;
  primary: PrimaryMonitor;
  store: Store;
  backfillRequests: Register;
  loadRequests: Register;
  mongoOutages: OutageTracker;
  iggyOutages: OutageTracker;
  logger: Logger;
  counts: { published: number };
}
