// Random histories, and a plain model of what the bearer of a scope should make of them. It shares no code with the gateway.

const all = (value) => [value].flat(Infinity);

/** Each `where`, the same as a function, and the top-level fields that it reads. */
const WHERES = [
  [undefined, () => true, []],
  [{ user: "ada" }, ({ user }) => user === "ada" || (Array.isArray(user) && user.includes("ada")), ["user"]],
  [{ n: { $in: [1, 2] } }, ({ n }) => [1, 2].includes(Number(n?.$numberDecimal ?? n)), ["n"]],
  [{ n: { $ne: 1 } }, ({ n }) => Number(n?.$numberDecimal ?? n) !== 1, ["n"]],
  [{ owner: { $oid: "A".repeat(24) } }, ({ owner }) => owner?.$oid === "a".repeat(24), ["owner"]],
  [
    { status: "open", "address.city": "Oslo" },
    (d) => d.status === "open" && d.address?.city === "Oslo",
    ["status", "address"],
  ],
  [{ $or: [{ status: "open" }, { n: 3 }] }, ({ status, n }) => status === "open" || n === 3, ["status", "n"]],
  [{ $or: [{ status: "open" }, { n: null }] }, ({ status, n }) => status === "open" || n == null, ["status", "n"]],
  [{ lines: { $elemMatch: { qty: 2 } } }, ({ lines = [] }) => all(lines).some(({ qty }) => qty === 2), ["lines"]],
];
const FIELDS = [
  undefined,
  [],
  ["status"],
  ["status", "n", "user"],
  ["address.city", "lines.qty"],
  ["address", "margin"],
];

/** Each `when`, and the same as a function of what the scope lets through. */
const WHENS = [
  [undefined, () => true],
  [{ after: { margin: { $gt: 4 } } }, ({ after }) => after.margin > 4],
  [{ context: { by: "eve" } }, () => false],
  [{ op: "delete" }, ({ op }) => op === "delete"],
  [{ changed: { margin: true } }, ({ before, after }) => before.margin !== after.margin],
];

export const COLLECTIONS = ["shop.orders", "shop.carts", "shop.salaries", "hr.orders"];

export function dice(random) {
  const pick = (values) => values[Math.floor(random() * values.length)];
  const present = (object) => Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
  const line = () => present({ qty: pick([1, 2, undefined]), cost: pick([5, 6, undefined]) });
  const makers = {
    user: () => pick(["ada", "ada", "bob", ["bob", "ada"], [], null, undefined]),
    owner: () => pick([{ $oid: "a".repeat(24) }, { $oid: "b".repeat(24) }, "a".repeat(24), undefined]),
    status: () => pick(["open", "open", "paid", undefined]),
    n: () => pick([1, 2, 3, { $numberDecimal: "1.0" }, null, undefined]),
    margin: () => pick([1, 5, 9, undefined]),
    address: () =>
      pick([present({ city: pick(["Oslo", "Rome", undefined]), street: pick(["A", "B"]) }), "x", undefined]),
    lines: () => pick([[], [line()], [line(), line()], undefined]),
  };
  const document = (_id, base = {}, names = Object.keys(makers)) =>
    present({ _id, ...base, ...Object.fromEntries(names.map((name) => [name, makers[name]()])) });
  return { pick, document, names: Object.keys(makers), chance: (share) => random() < share };
}

export function randomBearer({ pick, chance }, { withWhen }) {
  const rule = () => {
    const [where, holds, reads] = pick(WHERES);
    return { where, holds, reads, fields: pick(FIELDS) };
  };
  const rules = { "shop.orders": rule(), ...(chance(0.4) && { [pick(["shop.carts", "shop.*"])]: rule() }) };
  const claim = Object.entries(rules).map(([ns, { where, fields }]) => [ns, { where, fields }]);
  const [when, wants] = withWhen ? pick(WHENS) : WHENS[0];
  const ruleFor = (ns) => rules[ns] ?? rules[ns.replace(/\..*/, ".*")];
  return { scope: JSON.parse(JSON.stringify(Object.fromEntries(claim))), when, wants, ruleFor };
}

function projected(value, paths) {
  if (paths.some((steps) => steps.length === 0)) return value;
  if (typeof value !== "object" || value === null) return undefined;
  const inner = Array.isArray(value)
    ? value.map((element) => projected(element, paths)).filter((each) => each !== undefined)
    : Object.entries(value).flatMap(([name, field]) => {
        const rest = paths.filter(([first]) => first === name).map((steps) => steps.slice(1));
        const kept = rest.length > 0 ? projected(field, rest) : undefined;
        return kept === undefined ? [] : [[name, kept]];
      });
  if (inner.length === 0) return undefined;
  return Array.isArray(value) ? inner : Object.fromEntries(inner);
}

/** Undefined for a document outside the scope. */
export function seenBy({ ruleFor }, ns, document) {
  const rule = ruleFor(ns);
  if (!document || !rule?.holds(document)) return undefined;
  return rule.fields
    ? projected(
        document,
        ["_id", ...rule.fields].map((path) => path.split(".")),
      )
    : document;
}

/** The documents in the scope, by collection and id. */
export function viewOf(bearer, data) {
  const entries = [...data].map(([key, document]) => [key, seenBy(bearer, key.split(" ")[0], document)]);
  return new Map(entries.filter(([, document]) => document));
}

export function dropFrom(data, ns) {
  for (const key of data.keys()) if (key.startsWith(ns.includes(".") ? `${ns} ` : `${ns}.`)) data.delete(key);
}

/** Writes and notices. Each event has `data`, the whole database after it. A write's `lost` names a missing image. */
export function randomHistory({ pick, chance, document, names }, length) {
  let data = new Map();
  return Array.from({ length }, (_, index) => {
    const lsn = index + 1;
    const ns = pick([...COLLECTIONS, "shop.orders"]);
    data = new Map(data);
    if (chance(0.04)) return { notice: happen(data, ns, lsn, pick), data };
    const id = pick(["a", "b", "c", "d", "e", "f"]);
    const before = data.get(`${ns} ${id}`);
    const changed = before ? [pick(names)] : names;
    const after = before && chance(0.15) ? undefined : document(id, before, changed);
    if (after) data.set(`${ns} ${id}`, after);
    else data.delete(`${ns} ${id}`);
    const lost = before && chance(0.04) ? pick(after ? ["before", "after"] : ["before"]) : undefined;
    return { write: { ns, id, before, after, lsn, lost }, data };
  });
}

function happen(data, ns, lsn, pick) {
  const kind = pick(["drop", "drop", "drop database", "rename", "rename", "gap", "images_off", "backfill_end"]);
  if (kind === "drop" || kind === "drop database") {
    const dropped = kind === "drop" ? ns : ns.split(".")[0];
    dropFrom(data, dropped);
    return { kind: "drop", ns: dropped, lsn };
  }
  if (kind === "gap") {
    data.delete(pick([...data.keys()]));
    return { kind, ns, lsn, reason: "overflow", count: 7, message: `Writes of ${ns} were lost.` };
  }
  if (kind !== "rename") return { kind, ns, lsn, count: 7 };
  const to = pick(COLLECTIONS.filter((other) => other !== ns));
  dropFrom(data, to);
  for (const [key, document] of [...data]) if (key.startsWith(`${ns} `)) data.set(key.replace(ns, to), document);
  dropFrom(data, ns);
  return { kind, ns, to, lsn, replaced: true };
}

export function recordOf({ ns, id, before, after, lsn, lost }) {
  const op = !before ? "insert" : after ? "update" : "delete";
  const record = { op, ns, id, before: before ?? {}, after: after ?? {}, context: { by: "eve" }, lsn };
  return lost ? { ...record, [lost]: null } : record;
}

/** A client's map of documents after an item. `load` gives the view to take at a gap. */
export function apply(view, item, load) {
  if (item.op === "delete") view.delete(`${item.ns} ${item.id}`);
  else if (item.op) view.set(`${item.ns} ${item.id}`, item.after);
  else dropFrom(view, item.ns);
  if (item.kind !== "gap") return;
  const prefix = item.ns.includes(".") ? `${item.ns} ` : `${item.ns}.`;
  for (const [key, document] of load()) if (key.startsWith(prefix)) view.set(key, document);
}
