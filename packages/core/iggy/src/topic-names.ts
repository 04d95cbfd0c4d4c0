import type { RawClient } from "./sdk.ts";

const GET_TOPICS = 301;
const NAMED_IDENTIFIER = 2;
/** What comes before the length of each topic's name. */
const FIXED_BYTES = 50;

/** The SDK for 0.8 takes every topic after the first for partitions of the first, so the reply is read here. */
export async function topicNamesOn08(raw: RawClient, stream: string): Promise<string[]> {
  const name = Buffer.from(stream);
  const { data } = await raw.sendCommand(GET_TOPICS, Buffer.from([NAMED_IDENTIFIER, name.length, ...name]));
  const names: string[] = [];
  for (let at = 0; at < data.length; ) {
    const start = at + FIXED_BYTES + 1;
    at = start + data.readUInt8(start - 1);
    names.push(data.toString("utf8", start, at));
  }
  return names;
}
