export { BSON_TYPE, findField, int32At, nameEnd, nameIs, stringAt, valueAt, valueEnd } from "./bson.ts";
export { bsonDecoder } from "./bson-decoder.ts";
export { writeBsonDocument, writeBsonId } from "./bson-to-json.ts";
export { contentDigestOf } from "./content-digest.ts";
export {
  documentKeyOf,
  exactDoubleOf,
  hasUnknownIdType,
  keyOfIdText,
  SHARED_BY_TWINS,
  twinKeyOf,
} from "./document-key.ts";
export type { Encoded, RecordParts } from "./encoded.ts";
export {
  documentBytes,
  encodeRecord,
  endingOf,
  fold,
  foldedOp,
  insertAfter,
  MAX_CONTEXT_BYTES,
  partitionOf,
  withContext,
  withImage,
} from "./encoded.ts";
export { compareIds } from "./id-order.ts";
export { JsonWriter } from "./json-writer.ts";
export { redactRecord } from "./redact-record.ts";
export type { Hidden, RedactionRule } from "./redaction.ts";
export { isFromOtherDatabase, isTemporary, Redaction, unescapePath, withoutFields } from "./redaction.ts";
export { spell } from "./value-to-json.ts";
export type { Write } from "./write.ts";
export { encodeContext, Folding, WriteEncoder } from "./write.ts";
