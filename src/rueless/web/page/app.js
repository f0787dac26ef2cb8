// The frame of the page: the token, following the run's changes, and choosing the job's view.

import { html, render, useEffect, useRef, useState } from "./vendor/preact-htm.js";
import { call, draftName, session, store, stored, tab } from "./server.js";
import { Alerts, Downloads, submitting, useFocus } from "./parts.js";
import { Deciding } from "./deciding.js";
import { Labelling } from "./labelling.js";
import { Past } from "./past.js";

const LOOK_EVERY = 1500;
const today = () => new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString().slice(0, 10);

function Login({ onToken }) {
  const field = useFocus();
  const [message, setMessage] = useState(stored("token", "") && "That is not this run's token. Check it and try again.");
  async function submit() {
    const token = field.current.value.trim();
    if (!/^[ -~]+$/.test(token)) {
      return setMessage("A token has only plain letters, digits and signs. Check that no dash or quote was changed in copying.");
    }
    store("token", token);
    await onToken();
    setMessage("That is not this run's token. Check it and try again.");
  }
  return html`<form class="card" onSubmit=${submitting(submit)}>
    <label for="token">This run needs its token</label>
    <input id="token" type="password" autocomplete="off" ref=${field} aria-describedby="token-message" />
    <p id="token-message" class="error" role="alert">${message}</p>
    <button class="main">Open</button>
  </form>`;
}

function App() {
  const [state, setState] = useState(null);
  const [trouble, setTrouble] = useState(null);
  const [editing, showEditing] = useState(null);
  const seen = useRef(-1);
  // The date as of the last refresh, so that the page decides the day that it shows.
  const day = useRef();

  function setEditing(record) {
    store(draftName("editing"), record?.id ?? null);
    showEditing(record);
  }

  async function refresh() {
    const fresh = await call("page/state");
    session.run ??= fresh.run;
    session.point = fresh.point;
    const interrupted = seen.current < 0 && stored(draftName("editing"), null);
    if (interrupted && stored(draftName(interrupted), null)) showEditing(await call(`page/record?id=${interrupted}`));
    if (fresh.head >= seen.current) setState({ ...fresh, today: (day.current = today()) });
    seen.current = Math.max(seen.current, fresh.head);
    document.title = `${fresh.alerts?.length ? "⚠ " : ""}${fresh.name} · rueless`;
  }

  async function look() {
    let refusal = "silent";
    session.onRefusal = (code) => (refusal = code);
    try {
      if ((await call(`page/head?tab=${tab}`)).head !== seen.current || day.current !== today()) await refresh();
      setTrouble(null);
    } catch (error) {
      setTrouble({ code: refusal, message: error.message });
    }
  }

  useEffect(async () => {
    for (;;) {
      await look();
      await new Promise((done) => setTimeout(done, LOOK_EVERY));
    }
  }, []);

  const Job = state?.job === "order" ? Labelling : Deciding;
  const counts = state && `${state.told.toLocaleString("en")} answered · ${state.skipped} skipped · ${state.open} open`;
  return html`<header><h1>${state?.name ?? "rueless"}</h1><p id="counts">${counts}</p></header>
    <main>
      <${Alerts} messages=${(state?.alerts ?? []).map((message) => `Alert: ${message}`)} />
      ${trouble?.code === "no_token" && html`<${Login} onToken=${look} />`}
      ${trouble?.code === "other_run" && html`<div class="card" role="alert">
        <p class="error">This address now serves another run. Nothing from this page can be stored in it.</p>
        <button onClick=${() => location.reload()}>Show the other run</button></div>`}
      ${trouble && !["no_token", "other_run"].includes(trouble.code) && html`<p class="error" role="alert">${trouble.message}</p>`}
      ${!state && !trouble && html`<p class="working" role="status">Getting ready…</p>`}
      ${state && html`<${Job} state=${state} refresh=${refresh} editing=${editing} setEditing=${setEditing} />
        <${Past} state=${state} onEdit=${setEditing} />
        <section><h2>Take the results away</h2><${Downloads} state=${state} /></section>`}
    </main>`;
}

render(html`<${App} />`, document.body);
