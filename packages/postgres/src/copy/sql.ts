// How the copy's statements are sent.

export interface Sql {
  // biome-ignore lint/suspicious/noExplicitAny: as the driver gives them.
  query(text: string, values?: unknown[]): Promise<{ rows: any[]; rowCount: number | null }>;
}

const STATEMENT_LENGTH = 4 * 2 ** 20;
/** No JSON text holds it. Parsing row by row is quicker for PostgreSQL than parsing one array. */
const BETWEEN_ROWS = "\x1e";
/** The rows that `sendRows` sends, each as the text `line`. */
export const SENT_LINES = `string_to_table($1, chr(${BETWEEN_ROWS.charCodeAt(0)})) line`;

/** `row` names the fields of each, as `x(id text)` does. */
export const sentAs = (row: string) => `${SENT_LINES} cross join jsonb_to_record(line::jsonb) ${row}`;

/** Runs the statement with the rows in `$1`, as often as their size needs. Gives all that it has returned. */
export async function sendRows(sql: Sql, text: string, rows: Iterable<string>, ...more: unknown[]) {
  const returned: Awaited<ReturnType<Sql["query"]>>["rows"][] = [];
  const batch: string[] = [];
  const send = async () => returned.push((await sql.query(text, [batch.splice(0).join(BETWEEN_ROWS), ...more])).rows);
  let length = 0;
  for (const row of rows) {
    if (batch.length > 0 && length + row.length > STATEMENT_LENGTH) await send();
    length = (batch.length > 0 ? length : 0) + row.length;
    batch.push(row);
  }
  if (batch.length > 0) await send();
  return returned.flat();
}

/** The rows of a query as it was at its start, a page at a time. */
export async function* pagesOf(sql: Sql, query: string, size: number, values?: unknown[]) {
  await sql.query(`declare kova_feed_pages cursor for ${query}`, values);
  for (;;) {
    const { rows } = await sql.query(`fetch ${size} from kova_feed_pages`);
    if (rows.length === 0) break;
    yield rows;
  }
  await sql.query("close kova_feed_pages");
}

/** Readers queue behind a statement that waits to change a table, so that gives up soon and is tried again. */
export async function alter(sql: Sql, statements: readonly string[]): Promise<void> {
  if (statements.length === 0) return;
  await sql.query(
    ["set local lock_timeout = '100ms'", ...statements, `set local lock_timeout = ${LOCK_WAIT}`].join("; "),
  );
}

/** Past this a statement fails, so that `status` can name the lock. */
const LOCK_WAIT = "'3s'";

/** A host's limits for the role would cancel a large merge each time. Row level security must fail, and not filter. */
export const SETTINGS = `set local lock_timeout = ${LOCK_WAIT}; set local row_security = off; set constraints all deferred;
  select set_config(name, '0', true)
  from unnest('{statement_timeout,transaction_timeout,idle_in_transaction_session_timeout}'::text[]) name
  where current_setting(name, true) is not null`;
