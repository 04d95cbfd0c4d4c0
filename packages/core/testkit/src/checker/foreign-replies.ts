import type { OwnReply } from "../servers/proxy.ts";

const PAGE = "<html><body>Welcome</body></html>";
/** What a proxy may answer in Iggy's place. */
export const FOREIGN_REPLIES: OwnReply[] = [
  ...[200, 201, 307, 400, 401, 403, 404, 502].map((status) => ({ status, body: PAGE })),
  { status: 200, body: '{"ok":true}' },
  { status: 404 },
  { status: 404, body: '{"message":"no route"}' },
];
/** What a node that has just restarted may say. */
export const DENIAL = { status: 404, body: '{"id":404,"code":"not_found","reason":"Resource not found"}' };
