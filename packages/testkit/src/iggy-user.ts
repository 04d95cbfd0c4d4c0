import type { Iggy } from "./iggy.ts";

const PERMISSIONS = ["servers", "users", "streams", "topics"]
  .flatMap((subject) => [`manage_${subject}`, `read_${subject}`])
  .concat("poll_messages", "send_messages");

/** Calls Iggy's HTTP API as the given user, with none of the product's code. */
export async function iggySession({ httpUrl }: Iggy, username = "iggy", password = "iggy") {
  const post = async (path: string, body: object, token = "") => {
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const reply = await fetch(httpUrl + path, { method: "POST", headers, body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(`Iggy answered ${reply.status} to ${path}: ${await reply.text()}`);
    return (await reply.json()) as { token: string; access_token: { token: string } };
  };
  const { token } = (await post("/users/login", { username, password })).access_token;
  return (path: string, body: object) => post(path, body, token);
}

/** Creates a user with just these global permissions, and an access token for it. */
export async function iggyUser(iggy: Iggy, username: string, allowed: string[]) {
  const password = `${username}-password`;
  const global = Object.fromEntries(PERMISSIONS.map((name) => [name, allowed.includes(name)]));
  await (await iggySession(iggy))("/users", { username, password, status: "active", permissions: { global } });
  const own = await iggySession(iggy, username, password);
  const { token } = await own("/personal-access-tokens", { name: "token", expiry: 3_600_000_000 });
  return { username, password, token };
}
