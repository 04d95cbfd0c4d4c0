// Decides which automatic columns and views a table gains for a batch of documents, and what they are called. No I/O.

import type { Json, JsonObject } from "@kova-feed/protocol";
import { type AutoType, autoTypeOf, columnFor, type Fields, fieldsOf, isSubdocument, visitValues } from "./fields.ts";
import { autoColumns, type Column, declaredColumns, type Layout, type MadeTable, type View } from "./layout.ts";
import { cut, freeName, OWN_COLUMNS, SYSTEM_COLUMNS, snakeCase, withSuffix } from "./names.ts";

/** With more, a row of long values might not fit a page of PostgreSQL. A field's further columns do not count. */
export const MAX_COLUMNS = 200;
const MAX_VIEWS = 50;
const VIEW_COLUMNS = ["parent_id", "position", "doc"];

/** A field with values that no column takes, and how many of each type. */
type Unplaced = { path: string[]; counts: Map<AutoType, number> };

/** The values that one table or view has no columns for. */
class Census {
  readonly unplaced = new Map<string, Unplaced>();
  readonly fields: Fields;

  constructor(columns: readonly Column[]) {
    this.fields = fieldsOf(columns);
  }

  add(value: Json, path: string[]): void {
    const entry = this.unplaced.get(keyOf(path)) ?? { path, counts: new Map() };
    const type = autoTypeOf(value);
    entry.counts.set(type, (entry.counts.get(type) ?? 0) + 1);
    this.unplaced.set(keyOf(path), entry);
  }
}

/** No field's name holds U+0000. */
const keyOf = (path: readonly string[]) => path.join("\0");
const pathOf = (outer: string, inner?: string) => (inner === undefined ? [outer] : [outer, inner]);

export interface Survey {
  own: Census;
  /** By the key of the array's path. */
  arrays: Map<string, { path: string[]; census: Census }>;
  hasOnlyNumericIds: boolean;
}

export function surveyOf(table: MadeTable, documents: readonly JsonObject[]): Survey {
  const own = new Census(autoColumns(table));
  const arrays: Survey["arrays"] = new Map();
  const declared = declaredColumns(table).filter(({ name, path }) => name === cut(snakeCase(path)));
  const skipped = new Set(["_id", ...declared.map(({ path }) => keyOf(path))]);
  const surveyArray = (elements: Json[], path: string[]) => {
    const known = table.layout.views.find((view) => keyOf(view.path) === keyOf(path));
    const { census } = arrays.get(keyOf(path)) ?? { census: new Census(known?.columns ?? []) };
    arrays.set(keyOf(path), { path, census });
    for (const element of elements.filter(isSubdocument)) {
      visitValues(element, census.fields, (value, field, outer, inner) => {
        if (!columnFor(value, field)) census.add(value, pathOf(outer, inner));
      });
    }
  };
  for (const document of documents) {
    visitValues(document, own.fields, (value, field, outer, inner) => {
      if (Array.isArray(value) && value.some(isSubdocument)) surveyArray(value, pathOf(outer, inner));
      if (columnFor(value, field) || skipped.has(inner === undefined ? outer : keyOf([outer, inner]))) return;
      own.add(value, pathOf(outer, inner));
    });
  }
  const isOpen = table.layout.idType === "open" && !table.hasMixedIds;
  return {
    own,
    arrays,
    hasOnlyNumericIds: isOpen && documents.every(({ _id = null }) => autoTypeOf(_id) === "numeric"),
  };
}

/** What others have named already. */
export interface Taken {
  column(name: string): boolean;
  relation(name: string): boolean;
}

/** The same layout if there is nothing to add. `isFull` says that some field has found no room. */
export function grown(table: MadeTable, survey: Survey, taken: Taken): { layout: Layout; isFull: boolean } {
  const { layout } = table;
  const isTaken = (name: string) => taken.column(name) || layout.columns.some((column) => column.name === name);
  const room = MAX_COLUMNS - table.columns.length;
  const own = columnsFor(survey.own, autoColumns(table), { room, reserved: OWN_COLUMNS, isTaken });
  const views = [...layout.views];
  let { isFull } = own;
  for (const [key, { path, census }] of survey.arrays) {
    const known = views.find((view) => keyOf(view.path) === key);
    const columns = known?.columns ?? [];
    const isInView = (name: string) => columns.some((column) => column.name === name);
    const more = columnsFor(census, columns, { room: MAX_COLUMNS, reserved: VIEW_COLUMNS, isTaken: isInView });
    isFull ||= more.isFull || (!known && views.length >= MAX_VIEWS);
    if (known && more.added.length > 0)
      views[views.indexOf(known)] = { ...known, columns: [...columns, ...more.added] };
    if (!known && views.length < MAX_VIEWS)
      views.push({ name: viewName(layout, path, views, taken), path, columns: more.added });
  }
  const isSame = own.added.length === 0 && views.every((view, index) => view === layout.views[index]);
  if (isSame && layout.idType !== "open") return { layout, isFull };
  const idType = survey.hasOnlyNumericIds ? "numeric" : layout.idType === "open" ? "text" : layout.idType;
  return { layout: { ...layout, idType, columns: [...layout.columns, ...own.added], views }, isFull };
}

function viewName({ name }: Layout, path: string[], views: readonly View[], taken: Taken): string {
  const isTaken = (each: string) => each === name || taken.relation(each) || views.some((view) => view.name === each);
  return freeName([cut(`${name}__${snakeCase(path)}`)], keyOf(path), isTaken);
}

interface Naming {
  /** For how many fields. */
  room: number;
  /** Ours. A field of such a name gets an underscore after it. */
  reserved: readonly string[];
  isTaken(name: string): boolean;
}

function columnsFor(
  { unplaced }: Census,
  known: readonly Column[],
  naming: Naming,
): { added: Column[]; isFull: boolean } {
  const firstOf = new Map(known.toReversed().map((column) => [keyOf(column.path), column]));
  const fresh = [...unplaced].filter(([key]) => !firstOf.has(key)).sort(([, one], [, other]) => byClaim(one, other));
  const room = Math.max(0, naming.room - firstOf.size);
  const further = [...unplaced].filter(([key]) => firstOf.has(key));
  const names = new Set([...naming.reserved, ...SYSTEM_COLUMNS]);
  const isTaken = (name: string) => names.has(name) || naming.isTaken(name);
  const addedFor = new Map<string, Column[]>();
  const chosen = fresh.slice(0, room).sort(([, one], [, other]) => byClaimToName(one, other));
  for (const [key, { path, counts }] of [...further, ...chosen]) {
    const plain = cut(snakeCase(path));
    const isReserved = naming.reserved.includes(plain) || SYSTEM_COLUMNS.includes(plain);
    const columns: Column[] = [];
    // The commonest type has the plain name.
    for (const [type] of [...counts].sort(([, one], [, other]) => other - one)) {
      const first = firstOf.get(key) ?? columns[0];
      const wanted = first ? withSuffix(first.name, `__${type}`) : plain + (isReserved ? "_" : "");
      const name = freeName([wanted], key, isTaken);
      names.add(name);
      columns.push({ name, path, type });
    }
    addedFor.set(key, columns);
  }
  // In the order of the documents' own fields.
  return { added: [...unplaced.keys()].flatMap((key) => addedFor.get(key) ?? []), isFull: fresh.length > room };
}

/** Where room is short: the document's own fields first, and then the commoner ones. */
function byClaim(one: Unplaced, other: Unplaced): number {
  const countOf = ({ counts }: Unplaced) => [...counts.values()].reduce((sum, count) => sum + count);
  return one.path.length - other.path.length || countOf(other) - countOf(one);
}

/** A field that is spelt just as its column would be keeps that name. */
function byClaimToName(one: Unplaced, other: Unplaced): number {
  const rankOf = ({ path }: Unplaced) => (keyOf(path) === snakeCase(path) ? 0 : path.length);
  return rankOf(one) - rankOf(other) || (keyOf(one.path) < keyOf(other.path) ? -1 : 1);
}
