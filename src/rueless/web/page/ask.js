// Asking for a round's decision, or for another one in its place.

import { html, useRef, useState } from "./vendor/preact-htm.js";
import { asUpload, call, draftName, store, stored } from "./server.js";
import { Messages, submitting, useFocus, useWork } from "./parts.js";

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

// The texts that would ask for a round as it was asked.
function textsOf(round, keys) {
  const spelt = (value) => (Array.isArray(value) ? value.join("; ") : typeof value === "object" ? JSON.stringify(value) : String(value));
  const request = keys[0] === "whole" && round.request ? { whole: round.request } : round.request ?? {};
  const current = Object.entries(round.current ?? {}).map(([name, each]) => (each === 1 ? name : `${name} = ${each}`));
  const given = { ...request, key: round.key ?? round.round_time, closed: round.closed ?? [], current };
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [key, spelt(value)]));
}

export function Ask({ state, hasToday, again, onAsked, onCancel }) {
  const work = useWork();
  const keys = state.request_keys ?? ["whole"];
  const draft = draftName(again ? `again ${again.id}` : "ask");
  const [texts, setTexts] = useState(stored(draft, again ? textsOf(again, keys) : {}));
  const [question, setQuestion] = useState(null);
  const [chooser, unknown, heading, yes] = [useRef(), useRef(), useFocus(), useFocus(question)];
  const key = texts.key ?? (hasToday ? "" : state.today);
  const field = (name, label, list, value = texts[name] ?? "") => html`<div><label for=${`ask-${name}`}>${label}</label>
    <input id=${`ask-${name}`} list=${list} value=${value} onInput=${(event) => {
      setTexts({ ...texts, [name]: event.target.value });
      store(draft, { ...texts, [name]: event.target.value });
      setQuestion(null);
      work.setError(null);
    }} /></div>`;

  function read(name) {
    try {
      return FIELDS[name][1](texts[name].trim());
    } catch {
      throw new Error(`${texts[name]} cannot be read. Write it as in the example, with double quotes.`);
    }
  }

  const decide = (isAgain) => work.run("Deciding", async () => {
    const request = Object.fromEntries(keys.filter((name) => texts[name]?.trim()).map((name) => [name, read(name)]));
    const features = await Promise.all([...(chooser.current?.files ?? [])].map(asUpload));
    const reply = await call("page/decide", { key, request: request.whole ?? request, closed: asList(texts.closed ?? ""), features,
      is_without_features: !!unknown.current?.checked, current: texts.current ?? "", again: isAgain });
    setQuestion(reply.confirm);
    if (reply.confirm) return;
    if (chooser.current) [chooser.current.value, unknown.current.checked] = ["", false];
    store(draft, null);
    await onAsked(reply.id, reply.notes);
    setTexts({});
  });

  const current = field("current", `What your own rule would do: ${state.form === "stops" ? "its stops" : "its items"}${LISTS}`);
  return html`<form class="card" autocomplete="off" onSubmit=${submitting(() => decide(!!again))}>
    <h2 tabindex="-1" ref=${again && heading}>${again ? `Decide again: ${again.title}` : hasToday ? "Decide another round" : "Today's decision"}</h2>
    <div class="sources">
      ${!again && field("key", "Date or name of the round", null, key)}
      ${keys.map((name) => field(name, FIELDS[name][0], ["from", "to"].includes(name) ? "nodes" : null))}
      ${field("closed", `Closed items${LISTS}`, "items")}
      ${state.features && html`<label>Files with what you know in advance: ${state.features}
        <input type="file" class="file" multiple ref=${chooser} /></label>
        <label class="tick"><input type="checkbox" ref=${unknown} /> These are not known for this round</label>`}
    </div>
    ${state.savings.length || state.rounds.some((round) => round.current) ? current
      : html`<details open=${stored(draft, {}).current ? true : undefined}><summary>Compare with your own rule</summary>${current}</details>`}
    <datalist id="nodes">${state.nodes.map((name) => html`<option value=${name} />`)}</datalist>
    <datalist id="items">${state.items.map((name) => html`<option value=${name} />`)}</datalist>
    <${Messages} work=${work} />
    ${question ? html`<div class="question" role="alert" tabindex="-1" ref=${yes}><p>${question}</p><p class="buttons">
        <button type="button" onClick=${() => decide(true)}>Yes, decide it again</button>
        <button type="button" onClick=${() => setQuestion(null)}>No, keep it</button></p></div>`
      : html`<p class="buttons"><button class=${hasToday && !again ? "" : "main"}>Decide</button>
        ${again && html`<button type="button" onClick=${() => { store(draft, null); onCancel(); }}>Cancel</button>`}</p>`}
  </form>`;
}
