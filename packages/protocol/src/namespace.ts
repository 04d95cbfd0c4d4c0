export const NAMESPACE_PATTERN = '^[^./\\\\ "$*\\x00]+\\.(\\*|[^$*\\x00]+)$';
const namespacePattern = new RegExp(NAMESPACE_PATTERN);

/** Whether the text is `db.collection` or `db.*`. */
export function isNamespacePattern(text: unknown): text is string {
  return typeof text === "string" && namespacePattern.test(text);
}

export function matchesNamespace(pattern: string, ns: string): boolean {
  return pattern.endsWith(".*") && pattern.indexOf(".") === pattern.length - 2
    ? ns.startsWith(pattern.slice(0, -1))
    : ns === pattern;
}

export function splitNamespace(ns: string): { db: string; coll: string } {
  const dot = ns.indexOf(".");
  return { db: ns.slice(0, dot), coll: ns.slice(dot + 1) };
}
