// Small parts that both jobs use.

import { html, useLayoutEffect, useRef, useState } from "./vendor/preact-htm.js";
import { download, session } from "./server.js";

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Numbers are shown with the run's decimal mark, so that one that is typed as it is shown keeps its value.
export const exact = (value) => (typeof value === "number" ? String(Number(value.toPrecision(15))).replace(".", session.point)
  : [value].flat().join("; ") || ";");

// With a spread, to the digits that the spread leaves meaningful.
export function amount(value, spread) {
  const size = spread || Math.abs(value) / 100 || 1;
  const digits = Math.min(Math.max(1 - Math.floor(Math.log10(size)), 0), 20);
  return (value + 0).toLocaleString("en", { maximumFractionDigits: digits, useGrouping: session.point === "." }).replace(".", session.point);
}

// Runs one piece of work at a time, and keeps what there is to say about it.
export function useWork() {
  const [doing, setDoing] = useState(null);
  const [error, setError] = useState(null);
  const isBusy = useRef(false);
  async function run(what, work) {
    if (isBusy.current) return;
    isBusy.current = true;
    setDoing(what);
    setError(null);
    try {
      await work();
    } catch (failure) {
      setError(failure.message);
    }
    isBusy.current = false;
    setDoing(null);
  }
  return { run, doing, error, setError, isBusy };
}

export function useFocus(...when) {
  const element = useRef();
  useLayoutEffect(() => element.current?.focus(), when);
  return element;
}

export const submitting = (handle) => (event) => {
  event.preventDefault();
  handle();
};

// The second click of a double click may land on whatever has taken the first one's place.
export const once = (handle) => (event) => event.detail < 2 && handle();

// Nor may its second press take the focus away from the field that the first one has opened.
let wasButtonPressed = false;
addEventListener("mousedown", (event) => {
  if (event.detail < 2) wasButtonPressed = !!event.target.closest("button");
  else if (wasButtonPressed) event.preventDefault();
});

export function Messages({ work, id }) {
  const shown = useRef();
  useLayoutEffect(() => work.error && shown.current.scrollIntoView({ block: "nearest" }), [work.error]);
  return html`<div id=${id} ref=${shown}>
    <div role="alert">${work.error && html`<p class="error">${work.error}</p>`}</div>
    <div role="status">${work.doing && html`<p class="working">${work.doing}…</p>`}</div>
  </div>`;
}

// Rows are [name, theirs, ours].
export function Conflict({ rows, onKeep, onReplace }) {
  const first = useFocus();
  return html`<div class="question" role="group" aria-label="Two answers" tabindex="-1" ref=${first}>
    <p>This was given another answer elsewhere, while you were working on it. Which is right?</p>
    <table>
      <thead><tr><td></td><th>Stored now</th><th>Yours</th></tr></thead>
      <tbody>${rows.map(([name, ...values]) => html`<tr><th>${name}</th>
        ${values.map((value) => html`<td>${value === undefined ? "none" : exact(value)}</td>`)}</tr>`)}</tbody>
    </table>
    <p class="buttons">
      <button type="button" onClick=${onKeep}>Keep the stored one</button>
      <button type="button" onClick=${onReplace}>Use mine</button>
    </p>
  </div>`;
}

// A phone's keypad for numbers may have no minus sign. This changes the sign of the field that has the focus.
export function Sign() {
  function flip() {
    const field = document.activeElement;
    if (field.inputMode !== "decimal") return;
    field.value = /^[-−]/.test(field.value) ? field.value.slice(1) : `-${field.value}`;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  return html`<button type="button" class="touch" aria-label="Change the sign" onMouseDown=${(event) => event.preventDefault()} onClick=${flip}>±</button>`;
}

export const Alerts = ({ messages }) => html`<div role="alert">${messages.map((message) => html`<p class="alert">${message}</p>`)}</div>`;

export function Downloads({ state }) {
  const work = useWork();
  const stem = state.name.replace(/\.[^.]*$/, "");
  const button = (label, path, ending) => html`<button type="button"
    onClick=${() => work.run("Making the file", () => download(path, stem + ending))}>${label}</button>`;
  return html`<p class="buttons">
      ${button("Results as Excel", "export?format=xlsx", "-export.xlsx")}
      ${button("Results as CSV", "export?format=csv", "-export.csv")}
      ${button("Report", "report", "-report.html")}
    </p>
    <${Messages} work=${work} />`;
}

export const Notes = ({ notes }) => notes.length > 0 && html`<ul class="notes">${notes.map((note) => html`<li>${note}</li>`)}</ul>`;
