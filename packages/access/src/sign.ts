import { SCOPE_CLAIM, Scope } from "@kova-feed/condition";
import { FeedError, MIN_SIGNING_SECRET_LENGTH } from "@kova-feed/protocol";
import { clock, durationMs, randomText, refuseUnknownKeys } from "@kova-feed/runtime";
// Version 6 of jose has no CommonJS build, which Jest needs.
import { SignJWT } from "jose";

/** What the bearer may read, under `"db.collection"` or `"db.*"`. A collection's own entry wins over its database's. */
export type AccessScope = Record<
  string,
  {
    /** A MongoDB filter that a document must match. Without it, every document is in the scope. */
    where?: object;
    /** The paths that images hold beside `_id`. Without it, they hold everything. */
    fields?: readonly string[];
  }
>;

export interface AccessOptions {
  /** `http.signing_secret`. Of a list, the first one signs. */
  secret: string | readonly string[] | undefined;
  /** Such as `"15m"` or `"1h"`. A token cannot be taken back, so this is how long a former user can still read. */
  expiresIn: string;
  scope: AccessScope;
}

const LONGEST = "366d";

/** Gives a JWT for `?access=`. Rejects with BAD_OPTION for whatever the gateway would refuse. */
export async function signAccess(options: AccessOptions): Promise<string> {
  refuseUnknownKeys(options, ["secret", "expiresIn", "scope"], "the options of signAccess", "BAD_OPTION");
  const [secret] = [options.secret].flat();
  if (typeof secret !== "string" || secret.length < MIN_SIGNING_SECRET_LENGTH) {
    const reason = `secret is missing, or shorter than ${MIN_SIGNING_SECRET_LENGTH} characters.`;
    throw new FeedError("BAD_OPTION", reason, "Pass the gateway's feed.http.signing_secret.");
  }
  const lifetimeMs = durationMs(options.expiresIn);
  if (!(lifetimeMs >= 1_000 && lifetimeMs <= durationMs(LONGEST))) {
    const fix = `Give a time from "1s" to "${LONGEST}" as text, such as "1h".`;
    throw new FeedError("BAD_OPTION", "expiresIn is missing or not valid.", fix);
  }
  const { claim } = new Scope(options.scope);
  return (
    new SignJWT({ [SCOPE_CLAIM]: claim })
      .setProtectedHeader({ alg: "HS256", typ: "JWT" })
      .setExpirationTime(Math.ceil((clock.wallTime() + lifetimeMs) / 1000))
      // The gateway counts streams by token, and users of one scope would otherwise get the same one.
      .setJti(randomText(9))
      .sign(Buffer.from(secret))
  );
}
