// Decides which fields of some documents look like secrets, by their names and by the shape of their values. No I/O.

import type { Json, JsonObject } from "@kova-feed/protocol";
import { isObject } from "@kova-feed/runtime";

/** Anywhere in a name, once its case and its separators are gone. */
const SECRET_PART =
  /passw(or)?d|passphrase|passcode|secret(?!ar)|token(?!i[sz])|credential|(api|private|access|encryption|signing)key|(credit)?card(number|num|no$)|creditcard|socialsecurity|(recovery|backup|reset|verification)code|authorization$/;
/** Too short to look for inside other words. */
const SECRET_WORDS = new Set(["pass", "pwd", "pw", "pin", "otp", "totp", "ssn", "cvv", "cvc", "salt", "jwt", "iban"]);
const SECRET_NAMES = new Set(["hash", "cookie", "sessionid"]);
const CARD_NUMBER = /cards?\.(number|num|no)$/i;
/** A field that says something about a secret, such as `tokenCount` or `passwordChangedAt`. */
const ABOUT_A_SECRET = new Set(["at", "count", "type", "expires", "expiry", "length", "enabled", "used", "limit"]);
/** A hash of a password, a JWT, a private key, and a URL with a password. */
const SECRET_VALUE =
  /^(\$(2[aby]|argon2\w*|scrypt|pbkdf2[\w-]*)\$|eyJ[\w-]+\.eyJ[\w-]+\.|-----BEGIN [A-Z ]*PRIVATE KEY|\w[\w+]*:\/\/[^\s/:@]*:[^\s/@]+@)/;
/** Any other key may be data, such as an address or an id, which must not be printed. */
const FIELD_NAME = /^(?!.*\d{4}|(.*\d){6})[\p{L}_][\p{L}\d_ -]{0,39}(?<! )$/u;
/** Their `_id` is what a browser or a client presents. */
const KEYED_BY_SECRET = /(sessions?|tokens?|api_?keys?)$/i;
const MOST_PATHS = 5_000;

export interface Fields {
  /** Dotted, and through arrays with no index, as a redaction rule has them. */
  paths: Set<string>;
  /** `_id` is among them where the id itself is one. */
  secrets: Set<string>;
}

export function fieldsIn(ns: string, documents: readonly JsonObject[]): Fields {
  const fields: Fields = { paths: new Set(), secrets: new Set() };
  for (const { _id: id, ...rest } of documents) {
    if (typeof id === "string" && (KEYED_BY_SECRET.test(ns) || SECRET_VALUE.test(id))) fields.secrets.add("_id");
    visit(rest, { path: "", isInData: false }, fields);
  }
  const isInsideAnother = (path: string) => [...fields.secrets].some((other) => path.startsWith(`${other}.`));
  return { ...fields, secrets: new Set([...fields.secrets].filter((path) => !isInsideAnother(path)).sort()) };
}

/** Below a key that is data, `path` stays that of its parent, which a rule must then hide whole. */
function visit(value: Json, place: { path: string; isInData: boolean }, fields: Fields): void {
  if (typeof value === "string" && SECRET_VALUE.test(value) && place.path) fields.secrets.add(place.path);
  if (Array.isArray(value)) for (const element of value) visit(element, place, fields);
  if (!isObject(value) || isWrapper(value)) return;
  for (const [name, inner] of Object.entries(value as JsonObject)) {
    const isInData = place.isInData || !name.split(".").every((step) => FIELD_NAME.test(step));
    const path = isInData ? place.path : [place.path, name].filter(Boolean).join(".");
    if (path && fields.paths.size < MOST_PATHS) fields.paths.add(path);
    if (path && (isSecretName(name) || CARD_NUMBER.test(path)) && mayBeSecret(name, inner)) fields.secrets.add(path);
    visit(inner, { path, isInData }, fields);
  }
}

function isSecretName(name: string): boolean {
  const words = name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}\d]+/u);
  const joined = words.join("");
  if (ABOUT_A_SECRET.has(words.at(-1) as string)) return false;
  return SECRET_PART.test(joined) || SECRET_NAMES.has(joined) || words.some((word) => SECRET_WORDS.has(word));
}

/** A flag, a date or a reference is none. Nor is a number of tokens. */
function mayBeSecret(name: string, value: Json): boolean {
  if (typeof value === "number") return !/tokens/i.test(name);
  return typeof value !== "boolean" && !(isObject(value) && ("$date" in value || "$oid" in value));
}

/** A value that Extended JSON spells as an object, such as a date. */
function isWrapper(value: object): boolean {
  return Object.keys(value).some((key) => /^\$(oid|date|binary|number\w+|timestamp|regularExpression)$/.test(key));
}
