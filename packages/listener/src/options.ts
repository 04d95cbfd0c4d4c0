import type { DeliveryOptions } from "@kova-feed/delivery";
import type { RecordText } from "@kova-feed/group";
import type { From } from "@kova-feed/log";
import type { FeedConfig, JsonObject } from "@kova-feed/protocol";
export interface GroupOptions {
  /** The `[feed]` section. `enabled` is ignored. */
  config: FeedConfig;
  /** Members of one group share the changes. Each group gets all of them. */
  group: string;
  /** Where a new group starts; default "now". An existing group goes on from its checkpoint. */
  from?: From;
  /** Whether backfilled documents are delivered; default false. */
  snapshots?: boolean;
}

export type ListenOptions<Image = JsonObject> = GroupOptions & DeliveryOptions<Image, RecordText>;

export const GROUP_KEYS = ["config", "group", "from", "snapshots"];
