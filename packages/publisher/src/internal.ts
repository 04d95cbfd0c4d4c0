// For the other Kova Feed packages. Nothing here is promised to stay.
export { BSON_TYPE, findField, int32At, nameEnd, nameIs, stringAt, valueAt, valueEnd } from "./bson.ts";
export { writeBsonDocument, writeBsonId } from "./bson-to-json.ts";
export type { Encoded, RecordParts } from "./encoded.ts";
export { encodeRecord, endingOf, fold } from "./encoded.ts";
export type { Item } from "./item.ts";
export { noticeItem } from "./item.ts";
export { JsonWriter } from "./json-writer.ts";
export { Outbox } from "./outbox.ts";
export { Queue } from "./queue.ts";
export type { Hidden } from "./redaction.ts";
export { isTemporary, Redaction } from "./redaction.ts";
export type { SenderOptions } from "./sender.ts";
export { loneNotice, Sender } from "./sender.ts";
export { spell } from "./value-to-json.ts";
export type { Write } from "./write.ts";
export { WriteEncoder } from "./write.ts";
