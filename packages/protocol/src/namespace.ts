export const NAMESPACE_PATTERN = '^[^./\\\\ "$*\\x00]+\\.(\\*|[^$*\\x00]+)$';
const namespacePattern = new RegExp(NAMESPACE_PATTERN);

/** Whether the text is `db.collection` or `db.*`. */
export function isNamespacePattern(text: unknown): text is string {
  return typeof text === "string" && namespacePattern.test(text);
}
