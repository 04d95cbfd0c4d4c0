export type { ShardReport } from "./admin/coverage.ts";
export type { GroupReport } from "./admin/group-report.ts";
export { groupReport, groupReports } from "./admin/group-report.ts";
export { GroupAdmin } from "./admin/groups.ts";
export type { HookReport } from "./admin/hook-report.ts";
export type { LastVerify } from "./admin/last-verify.ts";
export { LastVerifySchema, VERIFY_RESULTS } from "./admin/last-verify.ts";
export type { HeldRecord, ListedDeadLetter } from "./admin/letter-desk.ts";
export { moveFeed } from "./admin/move-feed.ts";
export { readWhatIsPublished } from "./admin/publishing.ts";
export { cancelBackfill, requestBackfill } from "./admin/request-backfill.ts";
export { retireHook, retireRelay } from "./admin/retire.ts";
export { endsOf, hasPassed, isPast, whatHoldsUp } from "./admin/settling.ts";
export type { FeedStatus, RelayReport } from "./admin/status.ts";
export { feedStatus } from "./admin/status.ts";
export {
  COPY_OWNER,
  firstCheckpoint,
  groupCursorAt,
  readCheckpoint,
} from "./checkpoint.ts";
export { joinGroup } from "./join.ts";
export type { BulkText, RecordText } from "./letter-contents.ts";
export { changeInText } from "./letter-contents.ts";
export { LoadRefusal, requireLoads } from "./load-publishers.ts";
export { followLoad } from "./load-status.ts";
export { LogSource } from "./log-source.ts";
export { watchPartitions } from "./recount.ts";
