const SHOWN_CHANGES = 200;
const SHOWN_FIELDS = 24;
const SHOWN_LENGTH = 120;
const LAG_SAMPLES = 90;
const STATUS_EVERY_MS = 2_000;
const LETTERS_EVERY_ROUNDS = 5;

const byId = (id) => document.getElementById(id);

/** Strings become text nodes, so nothing that is stored is ever read as HTML. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const shorten = (text) => (text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text);
const shown = (value) => (value === undefined ? "(absent)" : shorten(JSON.stringify(value)));
const isDocument = (value) => value?.constructor === Object && !Object.keys(value)[0]?.startsWith("$");

function leavesOf(image, prefix = "") {
  return Object.entries(image ?? {}).flatMap(([key, value]) =>
    isDocument(value) && Object.keys(value).length > 0 ? leavesOf(value, `${prefix}${key}.`) : [[prefix + key, value]],
  );
}

function fieldsOf({ op, before, after }) {
  const [old, now] = [new Map(leavesOf(before)), new Map(leavesOf(after))];
  const paths = [...new Set([...now.keys(), ...old.keys()])].filter((path) => path !== "_id");
  const differs = (path) =>
    op === "update" && before && after && JSON.stringify(old.get(path)) !== JSON.stringify(now.get(path));
  const ordered = [...paths.filter(differs), ...paths.filter((path) => !differs(path))];
  const fields = ordered
    .slice(0, SHOWN_FIELDS)
    .map((path) =>
      differs(path)
        ? element("mark", "", `${shorten(path)}: ${shown(old.get(path))} → ${shown(now.get(path))}`)
        : element("span", "faint", `${shorten(path)}: ${shown(now.has(path) ? now.get(path) : old.get(path))}`),
    );
  if (ordered.length > SHOWN_FIELDS) fields.push(element("span", "faint", `and ${ordered.length - SHOWN_FIELDS} more`));
  if (!before || !after) fields.push(element("span", "problem", "an image was not kept"));
  return fields;
}

function rowOf(item) {
  const isRecord = "op" in item;
  const [label, style] = isRecord ? [item.op, item.op] : [item.kind, item.kind === "gap" ? "gap" : "notice"];
  const subject = isRecord ? shown(item.id) : item.to ? `→ ${item.to}` : "";
  const head = [element("b", style, label), element("b", "", item.ns ?? ""), element("span", "", subject)];
  return element(
    "li",
    "",
    element("div", "head", ...head, element("span", "faint", `lsn ${item.lsn}`)),
    element("div", "fields", ...(isRecord ? fieldsOf(item) : [item.message ?? ""])),
  );
}

let source;
let paused = false;
/** Only the newest are kept and drawn once a frame, so that a busy feed cannot freeze the page. */
let arrived = [];

function draw() {
  if (paused) return;
  const list = byId("changes");
  list.prepend(...arrived.map((data) => rowOf(JSON.parse(data))).reverse());
  arrived = [];
  while (list.children.length > SHOWN_CHANGES) list.lastChild.remove();
}

function receive({ data }) {
  if (arrived.push(data) === 1) requestAnimationFrame(draw);
  if (arrived.length > SHOWN_CHANGES) arrived.shift();
}

async function follow() {
  const typed = byId("when").value.trim();
  const query = new URLSearchParams({ when: !typed || /^[[{]/.test(typed) ? typed : JSON.stringify({ ns: typed }) });
  // An EventSource cannot say why it was refused.
  const trial = await fetch(`v1/changes?${query}`);
  const refusal = trial.status === 400 && (await trial.json());
  byId("filter-error").textContent = refusal ? `${refusal.reason} ${refusal.fix}` : "";
  if (refusal) return;
  source?.close();
  arrived = [];
  byId("changes").replaceChildren();
  byId("connection").textContent = "connecting";
  source = new EventSource(`v1/events?${query}`);
  source.addEventListener("message", receive);
  source.addEventListener("notice", receive);
  source.addEventListener("open", () => byId("connection").replaceChildren("live"));
  source.addEventListener("error", () => {
    byId("connection").textContent = source.readyState === EventSource.CLOSED ? "disconnected: reload" : "reconnecting";
  });
}

const lagHistories = new Map();

function chartOf(key, lag) {
  const history = [...(lagHistories.get(key) ?? [lag]), lag].slice(-LAG_SAMPLES);
  lagHistories.set(key, history);
  const [svg, line] = ["svg", "polyline"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const most = Math.max(1, ...history);
  line.setAttribute("points", history.map((value, index) => `${index},${1 - value / most}`).join(" "));
  svg.setAttribute("viewBox", `0 0 ${history.length - 1} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-label", `Lag over time, at most ${Math.max(...history)} s`);
  svg.append(line);
  return svg;
}

const problemText = (problem) => (problem ? `${problem.reason} ${problem.fix}` : "");

function cardOf(kind, { name, state, lagRecords, lagSeconds, problem, warnings, deadLetters }) {
  const lag = element("span", "faint", `${lagRecords} behind, ${lagSeconds} s`);
  const head = element("div", "head", element("b", "", name), element("span", state, state), lag);
  const notes = [
    element("p", "problem", problemText(problem)),
    ...(deadLetters > 0 ? [element("p", "problem", `${deadLetters} dead letter(s)`)] : []),
    ...warnings.map((warning) => element("p", "warning", problemText(warning))),
  ];
  return element("li", "", head, chartOf(`${kind} ${name}`, lagSeconds), ...notes);
}

async function lettersOf({ name }) {
  const { items = [] } = await (
    await fetch(`v1/dead-letters?${new URLSearchParams({ group: name, limit: 5 })}`)
  ).json();
  return items.map(({ error, attempts, payload }) =>
    element(
      "li",
      "",
      element("div", "head", element("b", "", name), element("span", "faint", `${attempts} attempt(s)`)),
      element("p", "problem", shorten(error)),
      element("div", "fields faint", shorten(payload)),
    ),
  );
}

async function showStatus(withLetters) {
  const reply = await fetch("v1/status");
  const locked = reply.status === 401;
  byId("login").hidden = !locked;
  document.querySelector("main").hidden = locked;
  if (locked) {
    source?.close();
    source = undefined;
    byId("connection").textContent = "locked";
    return;
  }
  const { problem, relays, groups } = await reply.json();
  byId("feed-problem").textContent = problemText(problem);
  byId("relays").replaceChildren(...relays.map((relay) => cardOf("relay", relay)));
  byId("groups").replaceChildren(...groups.map((group) => cardOf("group", group)));
  if (!source) await follow();
  if (withLetters) byId("dead-letters").replaceChildren(...(await Promise.all(groups.map(lettersOf))).flat());
}

const showOutage = () => byId("feed-problem").replaceChildren("The gateway does not answer.");

byId("filter").addEventListener("submit", (event) => {
  event.preventDefault();
  follow().catch(showOutage);
});
byId("pause").addEventListener("click", ({ target }) => {
  paused = !paused;
  target.textContent = paused ? "Resume" : "Pause";
  draw();
});
byId("login").addEventListener("submit", async (event) => {
  event.preventDefault();
  const headers = { authorization: `Bearer ${byId("token").value.trim()}` };
  const reply = await fetch("v1/session", { method: "POST", headers }).catch(() => undefined);
  byId("login-error").textContent = reply?.ok ? "" : "That token was not accepted.";
  byId("token").value = "";
  if (reply?.ok) await showStatus(true).catch(showOutage);
});

for (let round = 0; ; round++) {
  await showStatus(round % LETTERS_EVERY_ROUNDS === 0).catch(showOutage);
  await new Promise((resolve) => setTimeout(resolve, STATUS_EVERY_MS));
}
