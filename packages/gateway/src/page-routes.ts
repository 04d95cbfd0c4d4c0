import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { App } from "./app.ts";

const PAGE = new URL("../page/", import.meta.url);
const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

/** By the path under which each is served. The libraries come from the installed dependencies, so no network is needed. */
function filesOfPage(): Map<string, URL> {
  const { resolve } = createRequire(import.meta.url);
  const files = new Map([
    ["modules/preact.js", pathToFileURL(resolve("preact"))],
    // What `require` finds is CommonJS, and the module for browsers lies beside it.
    ["modules/htm.js", new URL("htm.module.js", pathToFileURL(resolve("htm")))],
  ]);
  for (const name of readdirSync(PAGE, { recursive: true, encoding: "utf8" })) {
    const path = name.replaceAll(sep, "/");
    files.set(path, new URL(path, PAGE));
  }
  return files;
}

/** The page holds no data, so it needs no token. */
export function addPageRoutes(app: App): void {
  for (const [path, file] of filesOfPage()) {
    const type = TYPES[extname(path)];
    if (!type) continue;
    const content = readFileSync(file);
    const headers = { "content-type": `${type}; charset=utf-8`, "content-security-policy": POLICY };
    const route = path === "index.html" ? "/" : `/${path}`;
    app.get(route, { schema: { hide: true, security: [] } }, (_, reply) => reply.headers(headers).send(content));
  }
}
