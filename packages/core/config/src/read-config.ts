import { readFileSync } from "node:fs";
import { type FeedConfig, FeedError } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";
import { parse, TomlError } from "smol-toml";
import { checkConfig, withEnvironment } from "./config.ts";

/** Reads the `[feed]` section of a TOML file, with `KOVA_FEED_*` variables laid over it. The rest is left alone. */
export function readConfig(path = "kova.toml"): FeedConfig {
  const { address, webhook, ...rest } = checkConfig(withEnvironment(parseToml(readText(path), path).feed, process.env));
  return {
    ...rest,
    ...(address && { address: String(address) }),
    ...(webhook && { webhook: webhook.map((each) => ({ ...each, secret: [each.secret].flat().join(" ") })) }),
  };
}

function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") {
      throw new FeedError("BAD_CONFIG", `${path} is not UTF-8 text.`, "Save it as UTF-8, as TOML requires.");
    }
    const reason =
      code === "ENOENT" ? `${path} does not exist.` : `${path} cannot be read (${code ?? messageOf(error)}).`;
    throw new FeedError("BAD_CONFIG", reason, "Give the path of a TOML file with a [feed] section.");
  }
}

function parseToml(text: string, path: string): Record<string, unknown> {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the parser's message quotes the file, where a password may stand.
    const what = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    const reason = `${path} is not valid TOML at line ${error.line}, column ${error.column}: ${what}.`;
    throw new FeedError("BAD_CONFIG", reason, "Correct that line; text goes in straight double quotes.");
  }
}
