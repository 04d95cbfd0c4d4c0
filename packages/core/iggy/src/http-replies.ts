// What Iggy's own replies look like. A proxy can answer with any status, so a status alone proves nothing.
import { isObject } from "@kova-feed/runtime";

/** `body` is undefined for an empty reply. */
export type ReplyTest = (body: unknown, status: number) => boolean;

const hasList = (key: string) => (body: unknown) => isObject(body) && Array.isArray(body[key]);

export const REPLIES = {
  login: (body) => isObject(body) && isObject(body.access_token) && typeof body.access_token.token === "string",
  stats: (body) => isObject(body) && typeof body.iggy_server_version === "string",
  list: (body) => Array.isArray(body),
  topic: hasList("partitions"),
  created: isObject,
  deleted: (_, status) => status === 204,
  sent: (body, status) => status === 201 && (body === undefined || hasList("confirmations")(body)),
  flushed: (body, status) => status === 200 && body === undefined,
  roster: hasList("nodes"),
  polled: hasList("messages"),
} satisfies Record<string, ReplyTest>;

export function isIggyError(body: unknown): body is { id: number; code: string; reason: string } {
  return (
    isObject(body) && Number.isInteger(body.id) && typeof body.code === "string" && typeof body.reason === "string"
  );
}
