import type { Selection } from "@kova-feed/change-stream";
import type { Redaction } from "@kova-feed/codec";
import type { Register } from "@kova-feed/lease";
import type { RelaySettings, RuleKeeper, Store } from "@kova-feed/log";
import type { Logger, RelayConfig } from "@kova-feed/protocol";
import type { OutageTracker } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import type { PrimaryMonitor } from "./primary-monitor.ts";

/** What a relay keeps from one session with the lease to the next. */
export interface ProcessContext {
  name: string;
  /** Its own settings count only if it is the last relay to have started. `RelayContext` has those that do. */
  config: RelayConfig;
  startNumber: number;
  redaction: Redaction;
  rules: RuleKeeper;
  client: MongoClient;
  primary: PrimaryMonitor;
  store: Store;
  loadRequests: Register;
  redactionRules: Register;
  mongoOutages: OutageTracker;
  iggyOutages: OutageTracker;
  logger: Logger;
  counts: { published: number };
  /** Lets the simulator reach a cluster's scout with a small backlog. */
  mostHeldBytes?: number | undefined;
  /** Ends the process's work: a router's relay has taken over. */
  onHandedOver(): void;
}

/** With the settings under which the stream is being read. */
export interface RelayContext extends ProcessContext {
  settings: RelaySettings;
  selection: Selection;
}
