// A deciding run: today's decision, its costs, and how the run is doing.

import { html, useEffect, useLayoutEffect, useRef, useState } from "./vendor/preact-htm.js";
import { asUpload, call, draftName, store, stored } from "./server.js";
import { amount, Messages, Notes, submitting, useFocus, useWork } from "./parts.js";
import { Lines, Schedule } from "./charts.js";
import { Costs } from "./costs.js";

const asList = (text) => text.split(text.includes(";") ? ";" : ",").map((name) => name.trim()).filter(Boolean);
const asNumber = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
const LISTS = ", separated by commas";
// For each key of a request: its label, and how its text is read.
const FIELDS = {
  from: ["From", String], to: ["To", String], stops: [`Stops${LISTS}`, asList], terminals: [`Nodes to join${LISTS}`, asList],
  elements: [`Elements to cover${LISTS}`, asList], customers: [`Customers${LISTS}`, asList], k: ["How many to choose", asNumber],
  capacity: ["Capacity", asNumber], start: ["Charge at the start", asNumber], end: ["Charge at the end", asNumber],
  bounds: ['Bounds, as {"x": [0, 5]}', JSON.parse], rows: ['Limits of constraints, as {"demand": [4, null]}', JSON.parse],
  whole: ['Request, if your solver takes one, as {"size": 3}', JSON.parse],
};

const today = () => new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString().slice(0, 10);

export function summaryOf(round, state) {
  if (state.form === "stops") return round.solution.join(" → ");
  return Object.entries(round.items).map(([name, each]) => (each === 1 ? name : `${name} × ${amount(each)}`)).join(", ") || "Nothing";
}

function Decision({ round, state }) {
  const used = state.items.filter((name) => Object.hasOwn(round.items, name));
  const line = (name, each) => (state.form === "schedule" ? `${name}: ${each > 0 ? "buy" : "sell"} ${amount(Math.abs(each))}`
    : each === 1 ? name : `${name} × ${amount(each)}`);
  return html`
    ${state.form === "schedule" && html`<${Schedule} slots=${state.items} amounts=${round.items} />`}
    ${state.form === "stops" ? html`<ol class="decision stops">${round.solution.map((stop) => html`<li>${String(stop)}</li>`)}</ol>`
      : html`<ul class="decision">${used.map((name) => html`<li>${line(name, round.items[name])}</li>`)}${!used.length && html`<li>Do nothing</li>`}</ul>`}
    <p>${round.expected == null ? `No ${state.noun} can be expected yet.` : html`Expected ${state.noun}: <strong>${amount(round.expected)}</strong>.`}
      ${state.form === "schedule" && round.expected < 0 && " A negative cost is a profit."}
      ${round.fee > 0 && ` Switching costs ${amount(round.fee)} more.`}
      ${round.total != null && html` It came to <strong>${amount(round.total)}</strong>.`}
      ${round.filled.length > 0 && ` Filled in, because no ${state.noun} was given: ${round.filled.join(", ")}.`}
      ${round.closed && ` Closed: ${round.closed.join(", ")}.`}</p>`;
}

function Round({ round, state, isCorrection, isWanted, onDone, onCancel }) {
  const heading = useRef();
  useLayoutEffect(() => isWanted && heading.current.focus(), [isWanted]);
  const isOpen = round.status === "pending" || isCorrection || stored(draftName(round.id), null);
  return html`<section class="card round">
    <h2 tabindex="-1" ref=${heading}>${isCorrection ? "Correct: " : ""}${round.title}${round.status === "skipped" ? " (skipped)" : ""}</h2>
    <${Decision} round=${round} state=${state} />
    ${isOpen && html`<${Costs} round=${round} state=${state} onDone=${onDone} onCancel=${onCancel} />`}
  </section>`;
}

function Ask({ state, hasToday, onAsked }) {
  const work = useWork();
  const [texts, setTexts] = useState(stored(draftName("ask"), {}));
  const keys = state.request_keys ?? ["whole"];
  const chooser = useRef();
  const unknown = useRef();
  const field = (key, label, list, value = "") => html`<div><label for=${`ask-${key}`}>${label}</label>
    <input id=${`ask-${key}`} list=${list} value=${texts[key] ?? value} onInput=${(event) => {
      setTexts({ ...texts, [key]: event.target.value });
      store(draftName("ask"), { ...texts, [key]: event.target.value });
      work.setError(null);
    }} /></div>`;

  function read(key) {
    try {
      return FIELDS[key][1](texts[key].trim());
    } catch {
      throw new Error(`${texts[key]} cannot be read. Write it as in the example, with double quotes.`);
    }
  }

  const decide = () => work.run("Deciding", async () => {
    const request = Object.fromEntries(keys.filter((key) => texts[key]?.trim()).map((key) => [key, read(key)]));
    const key = texts.key ?? (hasToday ? "" : today());
    const features = await Promise.all([...(chooser.current?.files ?? [])].map(asUpload));
    const { id, notes } = await call("page/decide", { key, request: request.whole ?? request, closed: asList(texts.closed ?? ""), features,
      is_without_features: !!unknown.current?.checked });
    if (chooser.current) [chooser.current.value, unknown.current.checked] = ["", false];
    await onAsked(id, notes);
    store(draftName("ask"), null);
    setTexts({});
  });

  return html`<form class="card" autocomplete="off" onSubmit=${submitting(decide)}>
    <h2>${hasToday ? "Decide another round" : "Today's decision"}</h2>
    <div class="sources">
      ${field("key", "Date or name of the round", null, hasToday ? "" : today())}
      ${keys.map((key) => field(key, FIELDS[key][0], ["from", "to"].includes(key) ? "nodes" : null))}
      ${field("closed", `Closed items${LISTS}`, "items")}
      ${state.features && html`<label>Files with what you know in advance: ${state.features}
        <input type="file" class="file" multiple ref=${chooser} /></label>
        <label class="tick"><input type="checkbox" ref=${unknown} /> These are not known for this round</label>`}
    </div>
    <datalist id="nodes">${state.nodes.map((name) => html`<option value=${name} />`)}</datalist>
    <datalist id="items">${state.items.map((name) => html`<option value=${name} />`)}</datalist>
    <${Messages} work=${work} />
    <p class="buttons"><button class=${hasToday ? "" : "main"}>Decide</button></p>
  </form>`;
}

function Comparison({ state }) {
  const [found, setFound] = useState(null);
  useEffect(() => {
    let isCurrent = true;
    (async () => {
      for (let reply; isCurrent && !reply?.is_done; await new Promise((done) => setTimeout(done, 100))) {
        reply = await call("page/comparison").catch((error) => ({ is_done: true, error: error.message }));
        if (isCurrent) setFound(reply);
      }
    })();
    return () => (isCurrent = false);
  }, [state.head]);
  const label = found?.is_saving ? "What the run has gained over each simple rule. Above 0, the run is ahead." : `Total ${state.noun} so far.`;
  return html`<section id="comparison"><h2>How the run is doing</h2>
    ${!found?.is_done ? html`<p class="working" role="status">Comparing it with the simple rules${found ? `, round ${found.rounds}` : ""}…</p>`
      : found.error ? html`<p class="error">${found.error}</p>`
      : html`<p>${found.verdict}${!!found.regret && ` Against the best fixed decision in hindsight, it is ${amount(Math.abs(found.regret))} ${found.regret > 0 ? "worse" : "better"}.`}</p>
        <p class="hint">${label}</p><${Lines} ...${found} label=${label} /><${Notes} notes=${found.notes} />`}
  </section>`;
}

export function Deciding({ state, refresh, editing, setEditing }) {
  const [said, setSaid] = useState("");
  const [asked, setAsked] = useState(null);
  const [askNotes, setAskNotes] = useState([]);
  const status = useFocus(said);
  const typedFor = useRef(new Map()).current;
  const isToday = (round) => (round.round_time ?? round.key)?.startsWith(today());
  const hasToday = state.rounds.some((round) => isToday(round) || (!round.key && !round.round_time && round.status === "pending"));
  // A round stays while something has been typed for it, even if it has been answered elsewhere.
  const wanted = (round) => round.status === "pending" || isToday(round) || round.id === asked;
  for (const round of state.rounds) typedFor.set(round.id, round);
  const rounds = [...typedFor.values()]
    .filter((round) => stored(draftName(round.id), null) || (state.rounds.includes(round) && wanted(round)))
    .sort((one, other) => Number(other.id.slice(4)) - Number(one.id.slice(4)));

  async function done(message, notes = []) {
    await refresh();
    setEditing(null);
    setAskNotes(notes);
    setSaid(message);
  }

  async function onAsked(id, notes) {
    setAsked(id);
    setAskNotes(notes);
    await refresh();
    const round = await call(`page/record?id=${id}`);
    if (round.status !== "pending") setSaid(`${round.title} has been decided and answered already: ${summaryOf(round, state)}.`);
  }

  const isAskFirst = !hasToday && !rounds.some((round) => round.id === asked && round.status === "pending");
  const ask = html`<${Ask} key="ask" state=${state} hasToday=${hasToday} onAsked=${onAsked} />`;
  return html`<p id="said" class="hint" role="status" tabindex="-1" ref=${said ? status : null}>${said}</p>
    <${Notes} notes=${askNotes} />
    ${editing ? html`<${Round} key=${`correct ${editing.id}`} round=${editing} state=${state} isCorrection isWanted onDone=${done} onCancel=${() => setEditing(null)} />`
      : [isAskFirst && ask, ...rounds.map((round) => html`<${Round} key=${round.id} round=${round} state=${state} isWanted=${round.id === asked} onDone=${done} />`), !isAskFirst && ask]}
    ${state.told > 0 && html`<${Comparison} state=${state} />`}`;
}
