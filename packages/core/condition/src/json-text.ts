// Takes valid JSON apart as text. Parsing it and writing it again would reorder integer-like keys and respell numbers.

export interface Member {
  name: string;
  /** The name as it is written, with its quotes. */
  key: string;
  value: string;
}

export function membersOf(objectJson: string): Member[] {
  return elementsOf(objectJson).map((text) => {
    const key = text.slice(0, closingQuoteOf(text, 0) + 1);
    const value = text.slice(text.indexOf(":", key.length) + 1).trimStart();
    return { name: JSON.parse(key), key, value };
  });
}

export function objectOf(members: readonly Pick<Member, "key" | "value">[]): string {
  return `{${members.map(({ key, value }) => `${key}:${value}`).join()}}`;
}

/** What stands between the commas at the top of an array or an object. */
export function elementsOf(json: string): string[] {
  const elements: string[] = [];
  let start = json.search(/[[{]/) + 1;
  let depth = 0;
  for (let at = start; at < json.length; at++) {
    const character = json[at];
    const closes = character === "}" || character === "]";
    if (character === '"') {
      at = closingQuoteOf(json, at);
    } else if (depth === 0 && (character === "," || closes)) {
      elements.push(json.slice(start, at).trim());
      start = at + 1;
    } else if (character === "{" || character === "[") {
      depth++;
    } else if (closes) {
      depth--;
    }
  }
  return elements[0] === "" ? [] : elements;
}

function closingQuoteOf(json: string, openingAt: number): number {
  let at = openingAt + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
  return at;
}
