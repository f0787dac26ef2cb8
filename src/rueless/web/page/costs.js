// Entering a round's costs: typed, pasted or from a file, and then checked before they are stored.

import { html, useLayoutEffect, useRef, useState } from "./vendor/preact-htm.js";
import { asUpload, call, draftName, store, stored } from "./server.js";
import { amount, Conflict, counted, exact, Messages, Notes, once, Sign, submitting, useFocus, useWork } from "./parts.js";

const MOST_UNFOLDED = 30;

// A number without a name. It may have a currency sign or a unit, which the server reads or refuses.
const BARE = /^([-+−(]?(\p{Sc} ?)?[-−]?[\d.,]+([eE][-+]?\d+)?( ?[\p{Sc}%]| \p{L}+)?[-)]?|-)?$/u;
const GROUPED = /^[-+−]?\d{1,3}( \d{3})+([.,]\d+)?$/;

function Check({ check, texts, names, noun, fee, played }) {
  const heading = useFocus();
  const [gaps, unusual] = [new Set(check.filled), new Set(check.unusual)];
  const remark = (name) => (gaps.has(name) ? "filled in" : unusual.has(name) ? `read from ${texts[name]}` : "");
  const list = (some) => html`<dl>${some.map((name) => html`<div><dt>${name || "Total"}</dt>
    <dd>${exact(check.costs[name])} <em>${remark(name)}</em></dd></div>`)}</dl>`;
  const known = names.filter((name) => name in check.costs);
  return html`<h3 tabindex="-1" ref=${heading}>Check before storing</h3>
    ${check.doubts.map((doubt) => html`<p class="alert" role="alert">${doubt}</p>`)}
    <p>At these ${noun}s, ${played ? "what was done" : "the decision"} came to <strong>${amount(check.total)}</strong>${fee > 0 && ", with the fee for switching"}.
      ${gaps.size > 0 && ` ${counted(gaps.size, "gap")} will be filled with the last known ${noun}, or else with this round's median.`}</p>
    ${known.length <= MOST_UNFOLDED ? list(known)
      : html`${list(known.filter(remark).slice(0, MOST_UNFOLDED))}<details><summary>All ${known.length} ${noun}s</summary>${list(known)}</details>`}`;
}

export function Costs({ round, state, onDone, onCancel }) {
  const work = useWork();
  const told = typeof round.value === "number" ? { "": round.value } : round.value ?? {};
  // What was filled in was never given, so its field stays empty.
  const spelt = Object.fromEntries(Object.entries(told).filter(([name]) => !round.filled.includes(name)).map(([name, cost]) => [name, exact(cost)]));
  const draft = stored(draftName(round.id), null);
  // The fields keep their own text, so that a keystroke does not redraw thousands of them.
  const texts = useRef(Object.assign(Object.create(null), draft?.typed ?? spelt)).current;
  const revision = useRef(draft?.revision ?? round.revision);
  const [reply, setReply] = useState({});
  const form = useRef();
  const spelled = (items) => Object.entries(items).map(([name, each]) => (each === 1 ? name : `${name} = ${exact(each)}`)).join("; ");
  const played = useRef(draft?.played ?? spelled(round.played ?? {}));
  const [used, setUsed] = useState(round.played ?? round.items);
  const readPlayed = () => call("page/played", { id: round.id, played: played.current })
    .then(({ items }) => setUsed(items), (error) => work.setError(error.message));
  useLayoutEffect(() => void (draft?.played && readPlayed()), []);
  const closed = new Set(round.closed);
  const isWanted = (name) => name in texts || (state.feedback === "used" ? Object.hasOwn(used, name) : !closed.has(name) || Object.hasOwn(used, name));
  const names = state.feedback === "total" ? [""] : state.items.filter(isWanted);
  const fields = () => [...form.current.querySelectorAll(".fields input")];
  const errorOf = (name) => reply.errors && Object.hasOwn(reply.errors, name) && reply.errors[name];

  useLayoutEffect(() => {
    const wrong = form.current.querySelector("[aria-invalid=true]");
    if (wrong || reply.isBack) (wrong ?? form.current.querySelector("textarea, .fields input")).focus();
  }, [reply]);

  function enter(more) {
    store(draftName(round.id), { typed: Object.assign(texts, more), revision: revision.current, played: played.current });
    work.setError(null);
  }

  async function finish(message, notes) {
    store(draftName(round.id), null);
    await onDone(message, notes);
  }

  async function send(is_checked, notes) {
    const sent = { ...texts };
    const answer = await call("page/costs", { id: round.id, revision: revision.current, texts: sent, played: played.current, is_checked });
    if (JSON.stringify(sent) !== JSON.stringify(texts)) return send(false, notes);
    if (!answer.stored) setReply({ ...answer, notes });
    else await finish(`The ${state.noun}s of ${round.title.replace("R", "r")} are stored.${
      answer.filled.length ? ` Filled in: ${answer.filled.join(", ")}.` : ""}`, answer.stored);
  }

  const check = () => work.run("Reading", () => send(false));
  const save = () => work.run("Storing", () => send(true));

  async function read(table) {
    const found = await call("page/read", { id: round.id, ...table });
    // A file stands for the whole round, and a paste only for the items that it names.
    if (table.name) Object.keys(texts).forEach((name) => delete texts[name]);
    enter(found.texts);
    await send(false, found.notes);
  }

  // Bare numbers fill the fields in the order shown, from the one that they are pasted into.
  function onPaste(event) {
    const text = event.clipboardData.getData("text").replace(/^ +|[ \r\n]+$/g, "");
    const first = fields().indexOf(event.target);
    // Commas separate numbers where they cannot belong to one: 40,25,30, but in a field not 40,250,300.
    const isList = /^[-−\d.]+(,[-−\d.]+)+$/.test(text) && names.length > 1
      && (first < 0 || (/,.*,/.test(text) && !/^[-−]?\d{1,3}(,\d{3})+(\.\d+)?$/.test(text)));
    const words = isList ? text.split(",") : text.split(/,? +(?![\p{L}%]+(?:,? |$))/u);
    const isOneNumber = (BARE.test(text) && !isList) || (GROUPED.test(text) && (first > 0 || words.length !== names.length));
    const cells = /[\t\n;]/.test(text) ? text.split(/\t|\r?\n|;/).map((cell) => cell.trim()) : isOneNumber ? [text] : words;
    if (first >= 0 && cells.length < 2) return;
    event.preventDefault();
    if (!cells.every((cell) => BARE.test(cell)) || (/\n/.test(text) && /\t|;/.test(text))) {
      return work.run("Reading", () => read({ text }));
    }
    const targets = names.slice(Math.max(first, 0));
    if (cells.length > targets.length || (first < 0 && cells.length < targets.length)) {
      return work.setError(`That is ${counted(cells.length, "number")} for ${counted(targets.length, "field")}. ${
        state.feedback === "total" ? "Give only the total." : "Paste them with their names."}`);
    }
    enter(Object.fromEntries(cells.map((cell, at) => [targets[at], cell])));
    first < 0 ? check() : setReply({});
  }

  function onKey(event) {
    if (event.key !== "Enter" || !fields().includes(event.target)) return;
    event.preventDefault();
    const following = fields()[fields().indexOf(event.target) + 1];
    following ? following.select() || following.focus() : check();
  }

  function onInput(event, name) {
    enter({ [name]: event.target.value });
    if (errorOf(name)) setReply({ errors: { ...reply.errors, [name]: null } });
  }

  const isWarned = useRef(false);
  const skip = () => work.run("Skipping", async () => {
    if (Object.values(texts).some(Boolean) && !isWarned.current) {
      isWarned.current = true;
      throw new Error(`Skipping drops the ${state.noun}s that you have typed. To do so, press the button again.`);
    }
    await call("skip", { id: round.id });
    await finish(`${round.title} is skipped.`);
  });

  const grid = html`<div class="fields" onKeyDown=${onKey}>${names.map((name, at) => html`<div key=${name}>
    <label for=${`${round.id}-${at}`}>${name || `Total ${state.noun}`}</label>
    <input id=${`${round.id}-${at}`} inputmode="decimal" value=${texts[name] ?? ""}
      placeholder=${round.filled.includes(name) ? `filled in as ${exact(told[name])}` : null} onInput=${(event) => onInput(event, name)}
      aria-invalid=${String(!!errorOf(name))} aria-describedby=${errorOf(name) ? `${round.id}-${at}-error` : null} />
    ${errorOf(name) && html`<p class="error" id=${`${round.id}-${at}-error`}>${errorOf(name)}</p>`}</div>`)}</div>`;
  const { theirs, ours } = reply.conflict ?? {};
  const differences = () => (typeof ours === "number" ? [["Total", theirs, ours]]
    : state.items.filter((name) => theirs[name] !== ours[name]).map((name) => [name, theirs[name], ours[name]]));

  return html`<form class="costs" autocomplete="off" ref=${form} onSubmit=${submitting(check)} onPaste=${onPaste}>
    ${reply.conflict ? html`<${Conflict} rows=${differences()} onKeep=${() => work.run("Loading", () => finish("The stored answer stays."))}
        onReplace=${() => { revision.current = reply.conflict.revision; save(); }} />`
      : reply.check ? html`<${Check} check=${reply.check} texts=${texts} names=${state.feedback === "total" ? names : state.items} noun=${state.noun} fee=${round.fee} played=${played.current} />
        <${Notes} notes=${reply.notes ?? []} />
        <p class="buttons"><button type="button" key="store" class=${reply.check.doubts.length ? "" : "main"} onClick=${once(save)}>
            ${reply.check.doubts.length ? "Store them all the same" : "Store"}</button>
          <button type="button" key="back" onClick=${() => work.doing || setReply({ isBack: true })}>Change</button></p>`
      : html`<h3>What were the ${state.noun}s?</h3>
        <details open=${played.current ? true : undefined}><summary>We did something else</summary>
          <label>What was done: its ${state.form === "stops" ? "stops" : "items"}, separated by commas. An amount is written as ${state.items[0]} = 2.
            <input value=${played.current} onChange=${readPlayed} onKeyDown=${(event) => event.key === "Enter" && (event.preventDefault(), readPlayed())}
              onPaste=${(event) => event.stopPropagation()} onInput=${(event) => { played.current = event.target.value; enter({}); }} /></label></details>
        ${state.feedback !== "total" && html`<div class="sources">
          <label>Paste them with their names <textarea rows="1" placeholder=${`${names[0] ?? "item"} 12`} value=""
            onInput=${(event) => { event.target.value = ""; work.setError("Paste here, or type in the fields below."); }} /></label>
          <label>Or choose a file <input type="file" class="file" onChange=${({ target }) => target.files[0] && work.run("Reading", async () => {
            const upload = await asUpload(target.files[0]);
            target.value = "";
            await read(upload);
          })} /></label></div>`}
        ${names.length <= MOST_UNFOLDED ? grid : html`<details open=${!!reply.errors || reply.isBack}><summary>Or type all ${names.length}</summary>${grid}</details>`}
        <p class="buttons"><button key="check" class="main">Check</button><${Sign} />
          ${onCancel ? html`<button type="button" onClick=${() => { store(draftName(round.id), null); onCancel(); }}>Cancel</button>`
            : html`<button type="button" onClick=${once(skip)}>Skip this round</button>`}</p>`}
    <${Messages} work=${work} />
  </form>`;
}
