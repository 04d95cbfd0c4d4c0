export { continueRelays } from "./continue-relays.ts";
export { GroupAdmin } from "./groups.ts";
export type { ListedDeadLetter } from "./letter-desk.ts";
export { requestBackfill } from "./request-backfill.ts";
export { retireRelay } from "./retire.ts";
export type { FeedStatus, GroupReport, RelayReport } from "./status.ts";
export { feedStatus, groupReport, groupReports } from "./status.ts";
