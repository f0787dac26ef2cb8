// Labelling a pool: one row at a time, from the keyboard.

import { html, useEffect, useRef, useState } from "./vendor/preact-htm.js";
import { call, draftName, store, stored, tab } from "./server.js";
import { amount, Conflict, counted, Downloads, exact, Messages, Notes, once, submitting, useFocus, useWork } from "./parts.js";

// An Enter this soon after the last one cannot be meant for a row that nobody has read yet.
const TOO_SOON = 350;
const MOST_OFFERED = 8;
let lastEnter = 0;

function Guess({ row, isHidden }) {
  if (row.prediction == null) return html`<p class="guess">${isHidden ? "Guesses are hidden, since the promise rests on your own answers." : "There is no guess yet."}</p>`;
  const reach = 1.645 * row.std;
  return row.std == null
    ? html`<p class="guess">Guess: <strong>${String(row.prediction)}</strong> (${Math.min(Math.round(100 * row.confidence), 99)}% sure)</p>`
    : html`<p class="guess">Guess: <strong>${amount(row.prediction, row.std)}</strong>, probably${" "}
        ${amount(row.prediction - reach, row.std)} to ${amount(row.prediction + reach, row.std)}</p>`;
}

function Cells({ cells }) {
  const isLong = ([, text]) => text.length > 40 || text.trim().split(" ").length > 3;
  return html`${cells.filter(isLong).map(([name, text]) => html`<p class="name">${name}</p><p class="text" dir="auto">${text}</p>`)}
    <dl>${cells.filter((cell) => !isLong(cell)).map(([name, text]) => html`<div><dt>${name}</dt><dd dir="auto">${text || "(empty)"}</dd></div>`)}</dl>`;
}

function offered(classes, text) {
  const plain = (name) => name.toLowerCase().replaceAll("_", " ");
  const words = plain(text).split(" ").filter(Boolean);
  const found = words.length ? (classes ?? []).filter((name) => words.every((word) => plain(name).includes(word))) : [];
  return found.sort((one, other) => one.length - other.length).slice(0, MOST_OFFERED);
}

function Row({ row, state, isCorrection, onDone, onCancel, onBack }) {
  const work = useWork();
  const draft = stored(draftName(row.id), null);
  const [text, setText] = useState(draft?.typed ?? (row.value == null ? "" : exact(row.value)));
  const [place, setPlace] = useState(-1);
  const [question, setQuestion] = useState(null);
  const field = useFocus(!question);
  const yes = useFocus(question);
  const progress = useRef({ revision: draft?.revision ?? row.revision, isResent: false });
  const options = offered(state.classes, text);

  function type(value) {
    setText(value);
    setPlace(-1);
    setQuestion(null);
    work.setError(null);
    store(draftName(row.id), value ? { typed: value, revision: progress.current.revision } : null);
  }

  async function finish(message) {
    store(draftName(row.id), null);
    await onDone(message);
  }

  async function send(is_confirmed) {
    const sent = field.current.value;
    progress.current.isResent = false;
    const reply = await call("page/label", { id: row.id, text: sent, revision: progress.current.revision, is_confirmed });
    if (reply.record) progress.current.revision = reply.record.revision;
    if (field.current.value !== sent) {
      if (progress.current.isResent) return send(false);
      throw new Error("You changed the label while it was being saved. Press Enter to save the new one.");
    }
    setQuestion(reply.record ? null : reply);
    if (!reply.record) return;
    const value = sent.trim() || row.std == null ? exact(reply.record.value) : `the guess, about ${amount(reply.record.value, row.std)}`;
    await finish(reply.is_new ? `${row.title} is saved as ${value}.` : `${row.title} stays ${value}.` +
      (state.classes && sent && sent.trim() !== value ? " Letter case and spacing do not make another class." : ""));
  }

  function save(isConfirmed = false) {
    progress.current.isResent = true;
    work.run("Saving", () => send(isConfirmed));
  }

  function choose(name) {
    type((field.current.value = name));
    save();
  }

  const skip = () => work.run("Skipping", async () => {
    await call("skip", { id: row.id });
    await finish(`${row.title} is skipped.`);
  });

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") (question || !isCorrection ? () => setQuestion(null) : () => finishQuietly())();
    else if (event.altKey && step) event.repeat || (step < 0 ? onBack() : isCorrection || skip());
    else if (step && options.length) setPlace(Math.min(Math.max(place + step, -1), options.length - 1));
    else if (event.key === "Enter" && event.target === field.current && !event.isComposing) {
      const isTooSoon = event.repeat || (!field.current.value && event.timeStamp - lastEnter < TOO_SOON);
      lastEnter = event.timeStamp;
      if (!isTooSoon) place < 0 ? save() : choose(options[place]);
    } else if (event.key !== "Enter" || !(event.repeat || (event.target === yes.current && event.timeStamp - lastEnter < TOO_SOON))) return;
    event.preventDefault();
  }

  function finishQuietly() {
    store(draftName(row.id), null);
    onCancel();
  }

  return html`<form class="card" autocomplete="off" onSubmit=${submitting(save)} onKeyDown=${onKey}>
    <h2 id="title">${isCorrection ? "Correct: " : ""}${row.title}</h2>
    <${Cells} cells=${row.cells} />
    ${row.is_audit && html`<p class="hint">This row was drawn at random to check the guesses. Judge it for yourself.</p>`}
    <${Guess} row=${row} isHidden=${state.hides_guesses} />
    <label for="label">${state.target}</label>
    <input id="label" ref=${field} value=${text} onInput=${(event) => type(event.target.value)} aria-describedby="label-message"
      ...${state.classes ? { role: "combobox", "aria-expanded": String(options.length > 0), "aria-controls": "classes",
        "aria-activedescendant": place < 0 ? null : `class-${place}`, autocapitalize: "off" } : { inputmode: "decimal" }} />
    <ul id="classes" role="listbox" aria-label="Known classes" hidden=${!options.length || !!question}>
      ${options.map((name, at) => html`<li id=${`class-${at}`} role="option" aria-selected=${String(at === place)} onClick=${() => choose(name)}>${name}</li>`)}
    </ul>
    <${Messages} work=${work} id="label-message" />
    ${question?.confirm && html`<div class="question" role="alert"><p>${question.confirm}</p><p class="buttons">
      <button type="button" ref=${yes} onClick=${() => save(true)}>Yes, save it</button>
      <button type="button" onClick=${() => setQuestion(null)}>No, change it</button></p></div>`}
    ${question?.conflict && html`<${Conflict} rows=${[[state.target, question.conflict.theirs, question.conflict.ours]]}
      onKeep=${() => work.run("Loading", () => finish(`${row.title} stays as it was stored.`))}
      onReplace=${() => { progress.current.revision = question.conflict.revision; save(true); }} />`}
    ${!question && html`<p class="buttons" onMouseDown=${(event) => event.preventDefault()}>
      <button type="button" class="main" onClick=${once(save)}>${text || row.prediction == null ? "Save" : "Accept the guess"}</button>
      <button type="button" onClick=${once(isCorrection ? finishQuietly : skip)}>${isCorrection ? "Cancel" : "Skip"}</button></p>`}
    <p class="hint keys">${row.prediction == null ? "Enter saves. " : "Enter saves, or accepts the guess. "}${state.classes && "↓ picks a class. "}Alt+↓ skips. Alt+↑ corrects the last answer.</p>
  </form>`;
}

function Progress({ state, isDone }) {
  const isEarly = "labels_needed" in state;
  const needed = isEarly ? state.labels_needed ?? state.remaining : state.remaining + state.open;
  const quality = state.classes ? `${Math.round(100 * (1 - state.mean_error))}% of the guesses for your rows were right`
    : `the guesses for your rows were off by ${amount(state.mean_error ?? 0)} on average`;
  return html`<section id="progress">
    <h2>Progress</h2>
    <progress max=${state.labelled + needed || 1} value=${state.labelled} aria-label="Labels given, of those needed" />
    <p>${state.labelled.toLocaleString("en")} of ${counted(state.rows, "row")} have a label. ${!isDone && state.standing}</p>
    ${state.guessed > 0 && html`<p class="hint">So far, ${quality}.${isEarly && " The hardest rows are asked first, so the other guesses are better."}</p>`}
    <${Notes} notes=${state.notes} />
  </section>`;
}

export function Labelling({ state, refresh, editing, setEditing }) {
  const work = useWork();
  // Apart from the search for the next row, which may be under way when the key is pressed.
  const goingBack = useWork();
  const [row, setRow] = useState();
  const [said, setSaid] = useState("");
  const end = useFocus(row === null);
  async function next(takes_any = false) {
    const found = (await call("page/next", { tab, takes_any, last: stored(draftName("row"), null) })).row;
    store(draftName("row"), found?.id ?? null);
    setRow(found);
  }

  const load = (takesAny) => work.run("Finding the next row", () => next(takesAny));

  useEffect(() => addEventListener("pagehide", () => call("page/leave", { tab }, { keepalive: true }).catch(() => {})), []);

  // A row that has been answered elsewhere makes way, unless something has been typed for it here.
  useEffect(() => {
    if (!row) return void load(false);
    call(`page/record?id=${row.id}`).then((now) => now.status === "pending" || stored(draftName(row.id), "") || load(false), () => {});
  }, [state.head]);

  async function done(message) {
    if (editing) setEditing(null);
    else await next();
    setSaid(message);
    refresh().catch(() => {});
  }

  const back = () => goingBack.run("Loading", async () => setEditing((await call("answers?limit=1")).answers[0] ?? null));
  const shown = editing ?? row;
  return html`
    ${shown && html`<${Row} key=${`${shown.id} ${!!editing}`} row=${shown} state=${state} isCorrection=${!!editing}
      onDone=${done} onCancel=${() => setEditing(null)} onBack=${back} />`}
    ${shown === null && html`<section class="card" id="end">
      <h2 tabindex="-1" ref=${end}>${state.open && !state.assurance ? "Nearly done" : "Done"}</h2>
      <p>${state.standing ?? `${state.labelled.toLocaleString("en")} of ${counted(state.rows, "row")} have a label.`}
        ${state.skipped > 0 && ` ${counted(state.skipped, "skipped row")} can still be answered under Past answers.`}</p>
      ${state.open > 0 && html`<p>Still open in another tab, a sheet or a command: ${counted(state.open, "row")}.${" "}
        <button onClick=${() => load(true)}>Answer one here</button></p>`}
      <${Downloads} state=${state} /></section>`}
    <${Messages} work=${work} />
    <${Messages} work=${goingBack} />
    ${work.error && html`<button onClick=${() => load(false)}>Try again</button>`}
    <p id="said" class="hint" role="status">${said}</p>
    <${Progress} state=${state} isDone=${shown === null} />`;
}
