// Every past answer and skip, to search and to correct.

import { html, useEffect, useState } from "./vendor/preact-htm.js";
import { call } from "./server.js";
import { amount, counted, exact } from "./parts.js";

const PAGE = 10;
const shortened = (text) => (text.length > 140 ? `${text.slice(0, 140)}…` : text);

export function Past({ state, onEdit }) {
  const [{ search, offset }, setQuery] = useState({ search: "", offset: 0 });
  const [found, setFound] = useState(null);
  useEffect(() => {
    let isCurrent = true;
    const query = new URLSearchParams({ search, offset, limit: PAGE });
    const timer = setTimeout(() => call(`answers?${query}`).then((reply) => isCurrent && setFound({ ...reply, search }), () => {}), search ? 200 : 0);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [search, offset, state.head]);
  if (!found || (!found.total && !found.search && !search)) return null;

  const isPool = state.job === "order";
  const outcome = (each) => (each.status === "skipped" ? "Skipped" : isPool ? exact(each.value) : `Total ${amount(each.total)}${each.filled.length ? `, with ${counted(each.filled.length, state.noun)} filled in` : ""}`);
  const about = (each) => (isPool ? each.cells.map(([, text]) => text).join(" · ") : `Entered on ${each.time.slice(0, 10)} · ${each.others.played ? `Done instead: ${each.others.played}` : each.words}${
    each.charge == null ? "" : ` · from a charge of ${amount(each.charge)}`}`);
  const turn = (label, to, isOff) => html`<button disabled=${isOff} onClick=${() => setQuery({ search, offset: to })}>${label}</button>`;
  return html`<section id="past"><h2>Past answers</h2>
    <label for="search">Search them, or type “skipped”</label>
    <input id="search" type="search" value=${search} onInput=${(event) => setQuery({ search: event.target.value, offset: 0 })} />
    <p class="hint" role="status">${found.search === search ? `${counted(found.total, "answer")}, newest first.` : "Searching…"}</p>
    <ul class="past">${found.answers.map((each) => html`<li key=${each.id}>
      <div><p><bdi>${each.title}</bdi>: <strong>${outcome(each)}</strong></p><p class="hint" dir=${isPool ? "auto" : "ltr"}>${shortened(about(each))}</p></div>
      <button aria-label=${`Correct ${each.title}`} onClick=${() => onEdit(each)}>Correct</button></li>`)}</ul>
    ${found.total > PAGE && html`<p class="buttons">${turn("Newer", offset - PAGE, !offset)}${turn("Older", offset + PAGE, offset + PAGE >= found.total)}</p>`}
  </section>`;
}
