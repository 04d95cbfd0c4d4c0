export { inPostgres } from "./in-postgres.ts";
