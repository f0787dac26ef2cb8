// One row of a pool, and its label.

import { html, useLayoutEffect, useRef, useState } from "./vendor/preact-htm.js";
import { call, draftName, store, stored } from "./server.js";
import { amount, Conflict, exact, Messages, once, Sign, submitting, useFocus, useWork } from "./parts.js";

// An Enter this soon after the last one cannot be meant for a row that nobody has read yet.
const TOO_SOON = 350;
const MOST_OFFERED = 8;
const KEYS = 9;
let lastEnter = 0;

function Guess({ row, isHidden }) {
  if (row.prediction == null) return html`<p class="guess">${isHidden ? "Guesses are hidden, since the promise rests on your own answers." : "There is no guess yet."}</p>`;
  const reach = 1.645 * row.std;
  return row.std == null
    ? html`<p class="guess">Guess: <strong>${exact(row.prediction)}</strong> (${Math.min(Math.round(100 * row.confidence), 99)}% sure)</p>`
    : html`<p class="guess">Guess: <strong>${amount(row.prediction, row.std)}</strong>, probably${" "}
        ${amount(row.prediction - reach, row.std)} to ${amount(row.prediction + reach, row.std)}</p>`;
}

function Cells({ cells }) {
  const isLong = ([, text]) => text.length > 40 || text.trim().split(" ").length > 3;
  return html`${cells.filter(isLong).map(([name, text]) => html`<p class="name">${name}</p><p class=${text.length > 400 ? "text long" : "text"} dir="auto">${text}</p>`)}
    <dl>${cells.filter((cell) => !isLong(cell)).map(([name, text]) => html`<div><dt>${name}</dt><dd dir="auto">${text || "(empty)"}</dd></div>`)}</dl>`;
}

function offered(classes, text) {
  const plain = (name) => name.toLowerCase().replaceAll("_", " ");
  const words = plain(text).split(" ").filter(Boolean);
  const found = words.length ? (classes ?? []).filter((name) => words.every((word) => plain(name).includes(word))) : [];
  return found.sort((one, other) => one.length - other.length).slice(0, MOST_OFFERED);
}

// A short list keeps its order, so that each class keeps its key. A long one leads with the likeliest.
function Classes({ classes, keyed, hasKeys, chosen, onPick }) {
  const button = (name, key) => html`<button type="button" aria-pressed=${chosen && String(chosen.includes(name))}
    onClick=${once(() => onPick(name))}>${key && html`<kbd class="keys" aria-hidden="true">${key}</kbd>`}<bdi>${name}</bdi></button>`;
  return html`<div class="choices" onMouseDown=${(event) => event.preventDefault()}>
    <p class="buttons">${keyed.map((name, at) => button(name, hasKeys && at + 1))}</p>
    ${classes.length > keyed.length && html`<details><summary>All ${classes.length} classes</summary>
      <p class="buttons">${classes.map((name) => button(name))}</p></details>`}</div>`;
}

export function Row({ row, state, by, reason, isCorrection, onDone, onCancel, onBack }) {
  const work = useWork();
  const draft = stored(draftName(row.id), null);
  const [text, setText] = useState(draft?.typed ?? (row.value == null ? "" : exact(row.value)));
  const [place, setPlace] = useState(-1);
  const [question, setQuestion] = useState(null);
  const [card, field] = [useRef(), useRef()];
  const search = state.search?.other != null && state.search;
  // A tall row opens at its beginning, though the field is below it.
  useLayoutEffect(() => question || (search ? card : field).current.focus({ preventScroll: true }), [!question]);
  useLayoutEffect(() => card.current.getBoundingClientRect().top < 0 && card.current.scrollIntoView(), []);
  const yes = useFocus(question);
  const progress = useRef({ revision: draft?.revision ?? row.revision, isResent: false });
  const tagsIn = (value) => value.split(";").map((tag) => tag.trim()).filter(Boolean);
  const lastPart = state.has_tags ? text.split(";").at(-1) : text;
  const options = search ? [] : offered(state.classes, lastPart);
  const keyed = state.classes?.length > KEYS ? row.likeliest ?? [] : state.classes ?? [];
  const hasKeys = !state.classes?.some((name) => /^\d/.test(name));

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
    const reply = await call("page/label", { id: row.id, text: sent, revision: progress.current.revision, is_confirmed,
      is_correction: isCorrection, by });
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

  const fill = (value) => type((field.current.value = value));

  function toggle(name, tags = tagsIn(text)) {
    fill((tags.includes(name) ? tags.filter((tag) => tag !== name) : [...tags, name]).map((tag) => `${tag}; `).join(""));
  }

  function choose(name) {
    if (state.has_tags) return toggle(name, tagsIn(options.includes(name) ? text.replace(/[^;]*$/, "") : text));
    fill(name);
    save();
  }

  const skip = () => work.run("Skipping", async () => {
    await call("skip", { id: row.id });
    await finish(`${row.title} is skipped.`);
  });

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey && !question;
    const answer = isPlain && search && { y: search.sought, n: search.other }[event.key.toLowerCase()];
    const picked = isPlain && !search && hasKeys && !lastPart.trim() && /^[1-9]$/.test(event.key) && keyed[event.key - 1];
    if (answer) event.repeat || work.isBusy.current || choose(answer);
    else if (picked) state.has_tags ? toggle(picked) : fill(picked);
    else if (event.key === "Escape") (question || !isCorrection ? () => setQuestion(null) : () => finishQuietly())();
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

  return html`<form class="card" tabindex="-1" ref=${card} aria-labelledby="title" autocomplete="off" onSubmit=${submitting(save)} onKeyDown=${onKey}>
    <h2 id="title">${isCorrection ? "Correct: " : ""}${row.title}</h2>
    <${Cells} cells=${row.cells} />
    ${row.is_audit && html`<p class="hint">This row was drawn at random to check the guesses. Judge it for yourself.</p>`}
    ${reason && html`<p class="question">${reason}</p>`}
    ${!search && html`<${Guess} row=${row} isHidden=${state.hides_guesses} />
      <label for="label">${state.target}${state.has_tags && ", separated by semicolons. A semicolon alone means none."}</label>`}
    <input id="label" type=${search ? "hidden" : "text"} ref=${field} value=${text} onInput=${(event) => type(event.target.value)} aria-describedby="label-message"
      ...${state.classes ? { role: "combobox", "aria-expanded": String(options.length > 0), "aria-controls": "classes",
        "aria-activedescendant": place < 0 ? null : `class-${place}`, autocapitalize: "off" } : { inputmode: "decimal" }} />
    <ul id="classes" role="listbox" aria-label="Known classes" hidden=${!options.length || !!question}>
      ${options.map((name, at) => html`<li id=${`class-${at}`} role="option" aria-selected=${String(at === place)} onClick=${() => choose(name)}>${name}</li>`)}
    </ul>
    <${Messages} work=${work} id="label-message" />
    ${question?.confirm && html`<div class="question" role="alert"><p>${question.confirm}</p><p class="buttons">
      ${question.near && html`<button type="button" ref=${yes} onClick=${() => { fill(question.near); save(); }}>No, use ${question.near}</button>`}
      <button type="button" ref=${question.near ? null : yes} onClick=${() => save(true)}>Yes, save it</button>
      <button type="button" onClick=${() => setQuestion(null)}>No, change it</button></p></div>`}
    ${question?.conflict && html`<${Conflict} rows=${[[state.target, question.conflict.theirs, question.conflict.ours]]}
      onKeep=${() => work.run("Loading", () => finish(`${row.title} stays as it was stored.`))}
      onReplace=${() => { progress.current.revision = question.conflict.revision; save(true); }} />`}
    ${!question && html`<p class="buttons" onMouseDown=${(event) => event.preventDefault()}>
      ${search ? [["Yes", search.sought], ["No", search.other]].map(([word, name]) => html`<button type="button"
          class=${word === "Yes" ? "main" : ""} onClick=${once(() => choose(name))}>${word}${name.toLowerCase() !== word.toLowerCase() && `: ${name}`}</button>`)
        : html`<button type="button" class="main" onClick=${once(save)}>${text || row.prediction == null ? "Save" : "Accept the guess"}</button>`}
      ${!state.classes && html`<${Sign} />`}
      <button type="button" onClick=${once(isCorrection ? finishQuietly : skip)}>${isCorrection ? "Cancel" : "Skip"}</button></p>
      ${state.classes && !search && html`<${Classes} classes=${state.classes} keyed=${keyed} hasKeys=${hasKeys}
        chosen=${state.has_tags ? tagsIn(text) : undefined} onPick=${choose} />`}`}
    <p class="hint keys">${search ? "Y is yes, and N is no. " : row.prediction == null ? "Enter saves. " : "Enter saves, or accepts the guess. "}
      ${keyed.length > 0 && hasKeys && !search && "A digit picks a class. "}Alt+↓ skips. Alt+↑ corrects the last answer.</p>
  </form>`;
}
