import { compileCondition, idMatcher, parseWhen, spellingsOf } from "@kova-feed/condition";
import { idTextOf } from "@kova-feed/postgres/erase";
import { FeedError, type FeedRecord, type Json } from "@kova-feed/protocol";
import { parseJson } from "@kova-feed/runtime";
import { FieldNames } from "./field-names.ts";

const MOST_DOCUMENTS = 100_000;

/** Which documents are meant. */
export class Choice {
  /** As a copy's column `id` spells them. */
  readonly ids = new Set<string>();
  readonly #matches: (record: FeedRecord) => boolean;
  readonly #when: unknown;
  readonly #fields = new FieldNames();

  constructor({ id, when }: { id?: string; when?: string }) {
    if (id !== undefined && when === undefined) {
      const isMeant = idMatcher(id);
      const parsed = parseJson(id) as Json | undefined;
      this.ids = new Set([...spellingsOf(id), ...(parsed === undefined ? [] : [idTextOf(parsed)])]);
      this.#matches = (record) => isMeant(record.id);
    } else if (id === undefined && when !== undefined) {
      const condition = parseWhen(when);
      const test = compileCondition(condition);
      this.#when = condition;
      this.#matches = (record) => test(record) === true;
    } else throw new FeedError("BAD_OPTION", "erase needs to know which documents.", "Give either --id or --when.");
  }

  get searchesHistory(): boolean {
    return this.#when !== undefined;
  }

  /** Chooses the record's document if the record matches. */
  consider(record: FeedRecord, id: string): void {
    if (this.ids.size === 0) this.#fields.add(record);
    if (this.#matches(record) && this.ids.add(id).size > MOST_DOCUMENTS)
      throw new FeedError("TOO_LARGE", `--when matches over ${MOST_DOCUMENTS} documents.`, "Erase them in parts.");
  }

  /** Call once every record has been considered. */
  refuseSlip(): void {
    if (this.ids.size === 0) this.#fields.refuseSlipIn(this.#when);
  }
}
