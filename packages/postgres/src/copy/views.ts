// The view of an array of subdocuments. Its expressions do in SQL what `fields.ts` and `column-values.ts` do for a table.

import { literal, qualified, quoted } from "../quoting.ts";
import { FIRST_MS, LAST_MS } from "./column-values.ts";
import type { AutoType } from "./fields.ts";
import type { View } from "./layout.ts";

/** A subdocument can look like any BSON type, so each cast has its text checked first. */
const NUMBER = "'^(-?[0-9]{1,255}([.][0-9]{1,255})?([eE][+-]?[0-9]{1,4})?|NaN|-?Infinity)$'";
const DAY = "(?!02-3|(?:0[469]|11)-31)(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
const TIME = `'^[1-9][0-9]{3}-${DAY}T([01][0-9]|2[0-3])(:[0-5][0-9]){2}([.][0-9]{3})?Z$'`;
const FIRST_WITH_INVOKER = 15;

const EXPRESSIONS: Record<AutoType, (value: string) => string> = {
  numeric(value) {
    const digits = `coalesce(${["Long", "Decimal", "Double"].map((type) => `${value} ->> '$number${type}'`)})`;
    return `case when jsonb_typeof(${value}) = 'number' then (${value})::numeric when ${digits} ~ ${NUMBER} then ${digits}::numeric end`;
  },
  text(value) {
    const base64 = `${value} -> '$binary' ->> 'base64'`;
    const isUuid = `${value} -> '$binary' ->> 'subType' in ('03', '04') and ${base64} ~ '^[A-Za-z0-9+/]{22}==$'`;
    return `case when jsonb_typeof(${value}) = 'string' then ${value} #>> '{}'
      when ${isUuid} then encode(decode(${base64}, 'base64'), 'hex')::uuid::text else ${value} ->> '$oid' end`;
  },
  boolean: (value) => `case when jsonb_typeof(${value}) = 'boolean' then (${value})::boolean end`,
  timestamptz(value) {
    const ms = `(${value} -> '$date' ->> '$numberLong')`;
    return `case when ${value} ->> '$date' ~ ${TIME} then (${value} ->> '$date')::timestamptz when ${ms} ~ '^-?[0-9]{1,19}$'
      then case when ${ms}::numeric between ${FIRST_MS} and ${LAST_MS - 999n} then to_timestamp(${ms}::numeric / 1000) end end`;
  },
  jsonb(value) {
    const others = [EXPRESSIONS.numeric, EXPRESSIONS.text, EXPRESSIONS.timestamptz].map((of) => of(value));
    return `case when jsonb_typeof(${value}) in ('array', 'object') and num_nonnulls(${others}) = 0 then ${value} end`;
  },
};

export function valueAt(document: string, path: readonly string[]): string {
  return [document, ...path.map(literal)].join(" -> ");
}

/** New columns come last, as replacing a view demands. */
export function viewStatement(schema: string, table: string, view: View, serverVersion: number): string {
  const array = valueAt("t.doc", view.path);
  const columns = view.columns.map(
    ({ name, path, type }) => `, ${EXPRESSIONS[type as AutoType](valueAt("e.doc", path))} as ${quoted(name)}`,
  );
  // Otherwise the view would show a reader the rows that the table's policies hide.
  const options = serverVersion >= FIRST_WITH_INVOKER ? "with (security_invoker = true)" : "";
  return `create or replace view ${qualified(schema, view.name)} ${options} as
    select t.id as parent_id, (e.number - 1)::integer as position, e.doc${columns.join("")}
    from ${qualified(schema, table)} t cross join lateral
      jsonb_array_elements(case when jsonb_typeof(${array}) = 'array' then ${array} end) with ordinality e(doc, number)`;
}
