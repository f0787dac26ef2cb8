// A deciding run: today's decision, its costs, and how the run is doing.

import { html, useEffect, useLayoutEffect, useRef, useState } from "./vendor/preact-htm.js";
import { call, draftName, stored } from "./server.js";
import { amount, Notes, useFocus } from "./parts.js";
import { Ask } from "./ask.js";
import { Lines, Savings, Schedule } from "./charts.js";
import { Costs } from "./costs.js";

function Decision({ round, state }) {
  const used = state.items.filter((name) => Object.hasOwn(round.items, name));
  const line = (name, each) => (state.form === "schedule" ? `${name}: ${each > 0 ? "buy" : "sell"} ${amount(Math.abs(each))}`
    : each === 1 ? name : `${name} × ${amount(each)}`);
  const extra = round.runner_up?.extra;
  const other = (name, words) => words && html`<p class="hint">${name}: ${words}</p>`;
  return html`
    ${round.source === "current" && html`<p>This round follows your own rule.</p>`}
    ${round.charge != null && html`<p class="hint">It starts with a charge of ${amount(round.charge)}.</p>`}
    ${state.form === "schedule" && html`<${Schedule} slots=${state.items} amounts=${round.items} />`}
    ${round.stops ? html`<ol class="decision stops">${round.stops.map((stop) => html`<li><bdi>${stop}</bdi></li>`)}</ol>`
      : html`<ul class="decision">${used.map((name) => html`<li>${line(name, round.items[name])}</li>`)}${!used.length && html`<li>Do nothing</li>`}</ul>`}
    <p>${round.expected == null ? `No ${state.noun} can be expected yet.` : html`Expected ${state.noun}: <strong>${amount(round.expected)}</strong>.`}
      ${round.interval && ` In 9 rounds of 10 it comes to between ${amount(round.interval[0])} and ${amount(round.interval[1])}.`}
      ${state.form === "schedule" && round.expected < 0 && " A negative cost is a profit."}
      ${round.fee > 0 && ` Switching costs ${amount(round.fee)} more.`}
      ${round.total != null && html` It came to <strong>${amount(round.total)}</strong>.`}
      ${round.filled.length > 0 && ` Filled in, because no ${state.noun} was given: ${round.filled.join(", ")}.`}
      ${round.closed && ` Closed: ${round.closed.join(", ")}.`}</p>
    ${other(`Runner-up, expected ${amount(Math.abs(extra))} ${extra < 0 ? "better" : "worse"}`, round.others.runner_up)}
    ${round.source !== "current" && other("Your own rule would do", round.others.current)}
    ${other("Done instead", round.others.played)}`;
}

function Round({ round, state, isCorrection, isWanted, onDone, onCancel, onAgain }) {
  const heading = useRef();
  useLayoutEffect(() => isWanted && heading.current.focus(), [isWanted]);
  const isOpen = round.status === "pending" || isCorrection || stored(draftName(round.id), null);
  return html`<section class="card round">
    <h2 tabindex="-1" ref=${heading}>${isCorrection ? "Correct: " : ""}${round.title}${round.status === "skipped" ? " (skipped)" : ""}</h2>
    <${Decision} round=${round} state=${state} />
    ${isOpen && html`<${Costs} round=${round} state=${state} onDone=${onDone} onCancel=${onCancel} />`}
    ${round.status !== "told" && (round.key ?? round.round_time) && html`<p class="buttons">
      <button onClick=${() => onAgain(round)}>Decide it again</button></p>`}
  </section>`;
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
  const saved = "What rueless has saved against your rule. The band is the 95% interval.";
  return html`${state.savings.length > 0 && html`<section id="versus"><h2>Beside your own rule</h2><p>${found?.versus}</p>
      ${state.savings.length > 1 && html`<p class="hint">${saved}</p><${Savings} points=${state.savings} label=${saved} />`}</section>`}
    <section id="comparison"><h2>How the run is doing</h2>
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
  const [again, setAgain] = useState(null);
  const status = useFocus(said);
  const typedFor = useRef(new Map()).current;
  const isToday = (round) => (round.round_time ?? round.key)?.startsWith(state.today);
  const hasToday = state.rounds.some((round) => isToday(round) || (!round.key && !round.round_time && round.status === "pending"));
  // A round stays while something has been typed for it, even if it has been answered elsewhere.
  const wanted = (round) => round.status === "pending" || isToday(round) || round.id === asked;
  for (const round of state.rounds) typedFor.set(round.id, round);
  const isReplaced = (round) => state.rounds.some((each) => each.id !== round.id && each.title === round.title && !state.rounds.includes(round));
  const rounds = [...typedFor.values()].filter((round) => !isReplaced(round))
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
    setAgain(null);
    setEditing(null);
    setSaid("");
    const round = await call(`page/record?id=${id}`);
    if (round.status === "told") setSaid(`${round.title} has been decided and answered already: ${round.words}.`);
  }

  const isAskFirst = !hasToday && !rounds.some((round) => round.id === asked && round.status === "pending");
  const ask = html`<${Ask} key="ask" state=${state} hasToday=${hasToday} onAsked=${onAsked} />`;
  return html`<p id="said" class="hint" role="status" tabindex="-1" ref=${said ? status : null}>${said}</p>
    <${Notes} notes=${askNotes} />
    ${again ? html`<${Ask} key=${`again ${again.id}`} state=${state} again=${again} onAsked=${onAsked} onCancel=${() => setAgain(null)} />`
      : editing ? html`<${Round} key=${`correct ${editing.id}`} round=${editing} state=${state} isCorrection isWanted onDone=${done} onAgain=${setAgain} onCancel=${() => setEditing(null)} />`
      : [isAskFirst && ask, ...rounds.map((round) => html`<${Round} key=${round.id} round=${round} state=${state} isWanted=${round.id === asked} onDone=${done} onAgain=${setAgain} />`), !isAskFirst && ask]}
    ${state.told > 0 && html`<${Comparison} state=${state} />`}`;
}
