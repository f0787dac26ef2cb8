// Labelling a pool: which row is shown, who labels it, and how far the work has come.

import { html, useEffect, useState } from "./vendor/preact-htm.js";
import { call, draftName, remember, remembered, session, store, stored, tab } from "./server.js";
import { Alerts, amount, counted, Downloads, Messages, Notes, submitting, useFocus, useWork } from "./parts.js";
import { Lines } from "./charts.js";
import { Row } from "./row.js";

function Name({ name, onName }) {
  const field = useFocus();
  return html`<form class="card" onSubmit=${submitting(() => onName(field.current.value.trim()))}>
    <label for="name">Your name. It is stored with your labels, so that no row comes to you twice.</label>
    <input id="name" ref=${field} defaultValue=${name ?? ""} maxlength="200" />
    <p class="buttons"><button class="main">Start</button></p>
  </form>`;
}

function Queue({ state, isDone, onEdit }) {
  const [suspects, setSuspects] = useState([]);
  const work = useWork();
  useEffect(() => void call(`page/suspects?is_done=${isDone}`).then((reply) => setSuspects(reply.suspects), () => {}), [state.head, isDone]);
  const rows = [...state.queue, ...suspects];
  const open = ({ id, reason }) => work.run("Loading", async () => onEdit({ ...(await call(`page/record?id=${id}`)), reason }));
  const list = (some) => html`<ul class="past">${some.map((each) => html`<li key=${each.id}><div><p>${each.title}</p><p class="hint">${each.reason}</p></div>
    <button aria-label=${`Look at ${each.title}`} onClick=${() => open(each)}>Look</button></li>`)}</ul>`;
  return rows.length > 0 && html`<section id="queue"><h2>Rows to look at again</h2>${list(rows.slice(0, 3))}
    ${rows.length > 3 && html`<details><summary>${rows.length - 3} more</summary>${list(rows.slice(3))}</details>`}<${Messages} work=${work} /></section>`;
}

function Search({ state }) {
  const { read, found } = state.search;
  const label = "Rows found against rows read";
  return html`<${Lines} steps=${read} lines=${[{ name: "Rows found", values: found }]} label=${label} end=${`${counted(read.at(-1), "row")} read`} />
    <label>Recall proven so far: ${Math.floor(100 * state.proven_recall)}%<progress value=${state.proven_recall} /></label>`;
}

function Progress({ state, isDone }) {
  const isEarly = "labels_needed" in state;
  const needed = state.labels_needed ?? state.remaining + state.open;
  const quality = state.classes ? `${Math.round(100 * (1 - state.mean_error))}% of the guesses for your rows were right`
    : `the guesses for your rows were off by ${amount(state.mean_error ?? 0)} on average`;
  return html`<section id="progress">
    <h2>Progress</h2>
    <progress max=${state.labelled + needed || 1} value=${state.labelled} aria-label="Labels given, of those needed" />
    <p>${state.labelled.toLocaleString("en")} of ${counted(state.rows, "row")} have a label. ${!isDone && state.standing}</p>
    ${state.search ? html`<${Search} state=${state} />` : state.guessed > 0 && html`<p class="hint">So far, ${quality}.${isEarly && " The hardest rows are asked first, so the other guesses are better."}</p>`}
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
  const [by, setBy] = useState(remembered("labeller"));
  const [isNaming, setNaming] = useState(state.is_team && by === null);
  const mostPromises = Math.max(remembered(`promises ${session.run}`), state.promises);
  remember(`promises ${session.run}`, mostPromises);
  async function next(takes_any = false) {
    const found = (await call("page/next", { tab, takes_any, by: by || null, last: stored(draftName("row"), null) })).row;
    store(draftName("row"), found?.id ?? null);
    setRow(found);
  }

  const load = (takesAny) => work.run("Finding the next row", () => next(takesAny));

  useEffect(() => addEventListener("pagehide", () => call("page/leave", { tab }, { keepalive: true }).catch(() => {})), []);

  // A row that has been answered elsewhere makes way, unless something has been typed for it here.
  useEffect(() => {
    if (isNaming) return;
    if (!row) return void load(false);
    call(`page/record?id=${row.id}`).then((now) => now.status === "pending" || stored(draftName(row.id), "") || load(false), () => {});
  }, [state.head, isNaming]);

  function rename(name) {
    remember("labeller", name);
    setBy(name);
    setRow(undefined);
    setNaming(false);
  }

  async function done(message) {
    if (editing) setEditing(null);
    else await next();
    setSaid(message);
    refresh().catch(() => {});
  }

  const back = () => goingBack.run("Loading", async () => setEditing((await call("answers?limit=1")).answers[0] ?? null));
  const shown = editing ?? row;
  const ending = state.assurance ? "Done" : state.open ? "Nearly done" : state.has_goal ? "Stopped without the promise" : "Done";
  const withdrawn = "The promise has been withdrawn, since a label that it rested on has changed. Results that you took away before are no longer covered.";
  if (isNaming) return html`<${Name} name=${by} onName=${rename} />`;
  return html`
    <${Alerts} messages=${state.promises < mostPromises ? [withdrawn] : []} />
    ${shown && html`<${Row} key=${`${shown.id} ${!!editing}`} row=${shown} state=${state} by=${by || null} reason=${shown.reason} isCorrection=${!!editing}
      onDone=${done} onCancel=${() => setEditing(null)} onBack=${back} />`}
    ${shown === null && html`<section class="card" id="end">
      <h2 tabindex="-1" ref=${end}>${ending}</h2>
      <p>${state.standing ?? `${state.labelled.toLocaleString("en")} of ${counted(state.rows, "row")} have a label.`}
        ${state.skipped > 0 && ` ${counted(state.skipped, "skipped row")} can still be answered under Past answers.`}</p>
      ${state.open > 0 && html`<p>Still open in another tab, a sheet or a command: ${counted(state.open, "row")}.${" "}
        ${!by && html`<button onClick=${() => load(true)}>Answer one here</button>`}</p>`}
      <${Downloads} state=${state} /></section>`}
    <${Messages} work=${work} />
    <${Messages} work=${goingBack} />
    ${work.error && html`<button onClick=${() => load(false)}>Try again</button>`}
    <p id="said" class="hint" role="status">${said}</p>
    <${Progress} state=${state} isDone=${shown === null} />
    <${Queue} state=${state} isDone=${row === null} onEdit=${setEditing} />
    <p class="hint">${by && `You are labelling as ${by}. `}<button class="link" onClick=${() => setNaming(true)}>${by ? "Change the name" : "Label under a name"}</button></p>`;
}
