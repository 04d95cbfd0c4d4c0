// A driver refuses the BSON values of another major version, although versions 6 and 7 lay them out alike.

import { Timestamp } from "mongodb";

const VERSION = Symbol.for("@@mdb.bson.version");
const TYPE = Symbol.for("@@mdb.bson.type");

export const bsonVersionOf = (value: object | undefined): number | undefined => value && Reflect.get(value, VERSION);
export const OWN_BSON_VERSION = bsonVersionOf(new Timestamp(0n)) as number;

/** Version 7 also wants the type under a symbol. */
function passingFor(value: object, version: number): object {
  return Object.create(value, { [VERSION]: { value: version }, [TYPE]: { value: Reflect.get(value, "_bsontype") } });
}

/** The same, with each BSON value in it passing for one of that version. The original is not changed. */
export function asBsonVersion<Value>(value: Value, version: number): Value {
  const convert = (each: unknown): unknown => {
    if (typeof each !== "object" || each === null) return each;
    if (VERSION in each) return each[VERSION] === version ? each : passingFor(each, version);
    if (Array.isArray(each)) return each.map(convert);
    if (each instanceof Map) return new Map([...each].map(([key, inner]) => [key, convert(inner)]));
    if (Object.prototype.toString.call(each) !== "[object Object]" || "toBSON" in each) return each;
    return Object.fromEntries(Object.entries(each).map(([key, inner]) => [key, convert(inner)]));
  };
  return convert(value) as Value;
}
