// Decides what an access token grants. No message here holds any part of the token.

import { SCOPE_CLAIM, Scope } from "@kova-feed/condition";
import { isFeedError } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";
import { decodeJwt, errors, type JWTPayload, jwtVerify } from "jose";
import { refusal } from "./app.ts";

export interface Grant {
  /** The same for every spelling of one token. */
  id: string;
  scope: Scope;
  expiresAtMs: number;
}

const MAX_TOKEN_LENGTH = 32 * 1024;
/** In seconds this is the year 5138. In milliseconds it is 1973. */
const LATEST_EXP = 1e11;
const SIGN_AGAIN = `Sign it with HS256 and feed.http.signing_secret, with the claims exp and ${SCOPE_CLAIM}.`;

const refused = (why: string, fix = SIGN_AGAIN) => refusal(401, "LOGIN_REFUSED", `The access token ${why}.`, fix);

/** Without a check of its signature. Undefined for what is no JWT. */
export function claimsIn(text: string): JWTPayload | undefined {
  try {
    return decodeJwt(text);
  } catch {
    return undefined;
  }
}

/** Rejects with 401. */
export async function grantFor(token: unknown, secrets: readonly string[]): Promise<Grant> {
  if (secrets.length === 0)
    throw refused("cannot be checked", "Set feed.http.signing_secret and feed.http.token, and restart the gateway.");
  if (typeof token !== "string") throw refused("is given twice", "Give access once.");
  if (token.length > MAX_TOKEN_LENGTH) throw refused("is too long", "Sign a smaller scope, with no other large claim.");
  const { exp = 0, [SCOPE_CLAIM]: claim } = await verified(token, secrets);
  if (exp > LATEST_EXP) throw refused("has an exp in milliseconds", "Give exp in seconds since 1970.");
  try {
    const signed = token.slice(0, token.lastIndexOf("."));
    return { id: digestOf(signed), scope: new Scope(claim), expiresAtMs: exp * 1000 };
  } catch (error) {
    throw isFeedError(error) ? refusal(401, "LOGIN_REFUSED", error.reason, error.fix) : error;
  }
}

async function verified(token: string, secrets: readonly string[]): Promise<JWTPayload> {
  const rules = { algorithms: ["HS256"], requiredClaims: ["exp", SCOPE_CLAIM] };
  for (const secret of secrets) {
    try {
      return (await jwtVerify(token, Buffer.from(secret), rules)).payload;
    } catch (error) {
      if (error instanceof errors.JWTExpired)
        throw refused("has expired", "Get a new one, and go on from your cursor.");
      if (error instanceof errors.JWTClaimValidationFailed && error.claim === "nbf")
        throw refused("is not valid yet", "Leave nbf out, or check the clocks of the signer and the gateway.");
      if (error instanceof errors.JWTClaimValidationFailed) throw refused(`has no valid claim ${error.claim}`);
      if (!(error instanceof errors.JWSSignatureVerificationFailed)) throw refused("is not a JWT signed with HS256");
    }
  }
  throw refused("was signed with another secret");
}
