import { TypeCompiler } from "@sinclair/typebox/compiler";
import { type Notice, NoticeSchema } from "./notice.ts";
import { type FeedRecord, RecordSchema } from "./record.ts";

const recordCheck = TypeCompiler.Compile(RecordSchema);
const noticeCheck = TypeCompiler.Compile(NoticeSchema);

export function isRecord(value: unknown): value is FeedRecord {
  return recordCheck.Check(value);
}

export function isNotice(value: unknown): value is Notice {
  return noticeCheck.Check(value);
}
