// What the database holds and allows. A table is a copy's own if the name of its primary key says so. It changes nothing.

import { FeedError } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";
import { qualified, quoted } from "../quoting.ts";
import { OWN_PREFIX } from "./names.ts";
import type { Plan } from "./plan.ts";
import type { Sql } from "./sql.ts";

export const STATES_TABLE = `${OWN_PREFIX}copies`;
const LEAST_VERSION = 14;

export interface Server {
  version: number;
  user: string;
  database: string;
  hasSchema: boolean;
  mayCreate: boolean;
  isReadOnly: boolean;
}

export interface Relation {
  name: string;
  primaryKey: string | null;
  /** Each column's type. */
  columns: Record<string, string>;
  mayWrite: boolean;
  mayAlter: boolean;
  /** Whether row level security applies to this user. */
  isFiltered: boolean;
}

/** Supabase's two roles stand for anyone who has the project's public key. */
const SERVER = `select current_setting('server_version_num')::int / 10000 as version, current_user as user,
  current_database() as database, current_setting('transaction_read_only')::boolean as "isReadOnly",
  current_setting('server_encoding') as encoding, n.oid is not null as "hasSchema",
  coalesce(has_schema_privilege(n.oid, 'usage'), true) as "mayUse",
  coalesce(has_schema_privilege(n.oid, 'create'), has_database_privilege(current_database(), 'create')) as "mayCreate",
  (select coalesce(r.rolname, 'PUBLIC') from pg_default_acl d cross join aclexplode(d.defaclacl) a left join pg_roles r on r.oid = a.grantee
    where pg_get_userbyid(d.defaclrole) = current_user and d.defaclobjtype = 'r' and d.defaclnamespace in (0, n.oid)
      and (a.grantee = 0 or r.rolname in ('anon', 'authenticated')) order by 1 limit 1) as "openTo"
  from (select) one left join pg_namespace n on n.nspname::text = $1`;

const RELATIONS = `select c.relname as name, pg_has_role(c.relowner, 'usage') as "mayAlter",
  row_security_active(c.oid) as "isFiltered",
  (select conname from pg_constraint where conrelid = c.oid and contype = 'p') as "primaryKey",
  (select bool_and(has_table_privilege(c.oid, right_)) from unnest('{select,insert,update,delete}'::text[]) right_) as "mayWrite",
  (select coalesce(json_object_agg(attname, typname), '{}') from pg_attribute join pg_type t on t.oid = atttypid
    where attrelid = c.oid and attnum > 0 and not attisdropped) as columns
  from pg_class c join pg_namespace n on n.oid = c.relnamespace where n.nspname::text = $1 and c.relname = any($2::name[])`;

/** Rejects with whatever makes the server or the schema unfit. */
export async function readServer(sql: Sql, plan: Plan): Promise<Server> {
  const [server] = (await sql.query(SERVER, [plan.schema])).rows;
  const { version, encoding, openTo } = server;
  if (version < LEAST_VERSION)
    throw badTarget(`The target is PostgreSQL ${version}.`, `Use ${LEAST_VERSION} or later.`);
  if (encoding !== "UTF8") {
    throw badTarget(`The target's encoding, ${encoding}, cannot hold every document.`, "Use a database in UTF8.");
  }
  if (openTo && !plan.isSchemaNamed) {
    throw badTarget(
      `The database's default privileges give every new table in the schema "public" to ${openTo}, so the copy would be open to them.`,
      `Give the copy a schema of its own, as in schema = "${plan.name}". If they are meant to read it, set schema = "public".`,
    );
  }
  if (!server.mayUse) throw mayNotCreate(server, plan);
  return server;
}

export async function readRelations(
  sql: Sql,
  { schema }: Plan,
  names: readonly string[],
): Promise<Map<string, Relation>> {
  const found: Relation[] = (await sql.query(RELATIONS, [schema, names])).rows;
  return new Map(found.map((relation) => [relation.name, relation]));
}

export function keyPrefixOf({ name }: Plan, kind: "rows" | "history"): string {
  return `${OWN_PREFIX}${kind}_${digestOf(name).slice(0, 12)}_`;
}

export function requireWritable(server: Server, { schema }: Plan, { name, mayWrite, isFiltered }: Relation): void {
  const table = qualified(schema, name);
  if (!mayWrite) throw forbidden(server, `write to ${table}`, `GRANT ALL ON ${table} TO`);
  if (!isFiltered) return;
  const what = `see and delete every row of ${table}, which has row level security`;
  throw forbidden(server, what, `ALTER TABLE ${table} NO FORCE ROW LEVEL SECURITY; ALTER TABLE ${table} OWNER TO`);
}

export function mayNotCreate(server: Server, { schema }: Plan): FeedError {
  return server.hasSchema
    ? forbidden(
        server,
        `create tables in the schema ${quoted(schema)}`,
        `GRANT USAGE, CREATE ON SCHEMA ${quoted(schema)} TO`,
      )
    : forbidden(server, `create the schema ${quoted(schema)}`, `CREATE SCHEMA ${quoted(schema)} AUTHORIZATION`);
}

/** `grant` ends where the user's name goes. */
export function forbidden({ user, database }: Server, what: string, grant: string): FeedError {
  const fix = `Run in the database ${quoted(database)}: ${grant} ${quoted(user)}`;
  return new FeedError("FORBIDDEN", `The PostgreSQL user ${quoted(user)} may not ${what}.`, fix);
}

export function badTarget(reason: string, fix: string): FeedError {
  return new FeedError("BAD_CONFIG", reason, fix);
}
