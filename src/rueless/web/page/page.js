// Users' text reaches the page only as text nodes.
const $ = (id) => document.getElementById(id);
const MOST_FIELDS = 5000;
let page, status, shown, isCorrection = false, isBusy = false;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function amount(value) {
  if (typeof value !== "number") return String(value ?? "");
  return Math.abs(value) >= 1000 ? value.toFixed(0) : String(Number(value.toPrecision(4)));
}

const title = (proposal) => (proposal.key && !proposal.key.startsWith("page:") ? proposal.key : proposal.id);
const played = (proposal) => Object.entries(proposal.items).map(([item, n]) => (n === 1 ? item : `${item} × ${amount(n)}`)).join(", ");
const cut = (text) => (text.length > 80 ? `${text.slice(0, 80)}…` : text);
const isItemised = () => page.feedback === "full" || page.feedback === "used";

async function call(route, body) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${sessionStorage.token ?? ""}` };
  const reply = await fetch(`api/v1/${route}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) })
    .catch(() => Promise.reject(new Error("The server did not answer. When it is back, save again: nothing is stored twice.")));
  $("login").hidden = reply.status !== 401;
  const found = await reply.json();
  if (!reply.ok) throw new Error(reply.status === 401 ? "Enter the token that the server was started with." : found.error.message);
  return found;
}

async function act(action) {
  if (isBusy) return;
  isBusy = true;
  try {
    await action();
    $("error").hidden = true;
  } catch (error) {
    Object.assign($("error"), { textContent: error.message, hidden: false });
  }
  isBusy = false;
}

// The tab keeps the key of its ask until it is answered, so that a reload takes no second row.
async function askNext() {
  sessionStorage.key ??= `page:${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
  const { proposals } = await call("ask", { key: sessionStorage.key });
  if (proposals.length) sessionStorage.asked = proposals[0].id;
  return proposals[0];
}

async function refresh() {
  status = await call("status");
  if (sessionStorage.asked && !status.pending.includes(sessionStorage.asked)) {
    sessionStorage.removeItem("key");
    sessionStorage.removeItem("asked");
  }
  // An ask in a deciding run begins a round, so that takes a press of the button.
  if (status.job === "order" && !sessionStorage.asked && (await askNext())) status = await call("status");
  page = await call("page");
  const open = (await call("pending")).proposals;
  const next = open.find((each) => each.id === sessionStorage.asked) ?? (status.job === "decide" ? open[0] : undefined);
  showCounts();
  showPlot();
  showRecent();
  const others = open.filter((each) => each !== next).slice(0, 50);
  $("open").hidden = !others.length;
  $("open-list").replaceChildren(...others.map((each) => make("button", { className: "quiet", onclick: () => show(each, false) }, title(each))));
  show(next, false);
}

function showCounts() {
  document.title = `${page.name} · rueless`;
  $("name").textContent = page.name;
  const counts = [`${status.told} told`, `${status.skipped} skipped`, `${status.pending.length} open`];
  $("counts").textContent = [...counts, ...(status.job === "order" ? [`${status.remaining} to come`] : [])].join(" · ");
}

function showPlot() {
  const sums = page.progress.map(([, sum]) => sum), steps = page.progress.at(-1)[0];
  const low = Math.min(...sums), high = Math.max(...sums);
  $("plot").hidden = steps < 1;
  if (steps < 1) return;
  $("plot-title").textContent = status.job === "decide" ? "Running total" : page.classes ? "Mistakes so far" : "Squared error so far";
  $("plot-top").textContent = amount(high);
  $("plot-end").textContent = status.job === "decide" ? `the last ${steps} rounds` : `${steps} predictions`;
  $("line").setAttribute("points", page.progress.map(([step, sum]) => `${(100 * step) / steps},${100 - (100 * (sum - low)) / (high - low || 1)}`).join(" "));
}

function showRecent() {
  $("past").hidden = !page.recent.length;
  $("proposed").textContent = status.job === "decide" ? "Played" : "Predicted";
  $("recent").replaceChildren(...page.recent.map((each) => {
    const told = each.value === null ? "skipped" : Array.isArray(each.value) ? each.value.map((cost) => cost ?? "?").join(", ") : String(each.value);
    const cells = [title(each), each.items ? cut(played(each)) : amount(each.prediction), cut(told)];
    const button = make("button", { className: "quiet", onclick: () => show(each, true) }, "Correct");
    return make("tr", {}, ...[...cells, button].map((cell) => make("td", {}, cell)));
  }));
}

function show(proposal, correcting) {
  [shown, isCorrection] = [proposal, correcting];
  $("answer").hidden = !proposal;
  $("idle").hidden = Boolean(proposal);
  if (!proposal) {
    $("idle-text").textContent = status.job === "decide" ? "No decision is open." : "No row is left to ask for.";
    $("ask").hidden = status.job !== "decide";
    return $("ask").focus();
  }
  $("title").textContent = (correcting ? "Correct " : "") + title(proposal);
  $("skip").hidden = correcting;
  $("cancel").hidden = !correcting;
  const values = Object.entries(proposal.values ?? {});
  $("values").hidden = !values.length;
  $("values").replaceChildren(...values.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, String(value ?? "")))));
  $("guess").textContent = guess(proposal);
  $("fields").replaceChildren(...fields(proposal));
  $("fields").querySelector("input")?.focus();
  $("fields").querySelector("input")?.select();
}

function guess(proposal) {
  if (proposal.items) return `Play: ${played(proposal) || "nothing"}`;
  if (proposal.prediction === null) return "No prediction yet";
  if (page.classes) return `Predicted: ${proposal.prediction}, ${Math.round(100 * proposal.confidence)}% sure`;
  const [low, high] = [-1.645, 1.645].map((z) => amount(proposal.prediction + z * proposal.std));
  return `Predicted: ${amount(proposal.prediction)}, and nine times in ten from ${low} to ${high}`;
}

function fields(proposal) {
  const field = (label, value) => make("label", {}, label, make("input", { value: value ?? "", onpaste: spread }));
  if (!isItemised()) return [field(page.feedback ? "Total" : page.target ?? "Label", proposal.value)];
  const wanted = [...page.items.entries()].filter(([place, item]) =>
    page.feedback === "full" || Object.hasOwn(proposal.items, item) || (proposal.value?.[place] ?? null) !== null);
  if (wanted.length > MOST_FIELDS) return [make("p", {}, "These are too many costs to type. Use 'rueless tell --costs'.")];
  return wanted.map(([place, item]) => field(item, proposal.value?.[place]));
}

// A row or column pasted from a spreadsheet fills the fields from here on.
function spread(event) {
  const cells = event.clipboardData.getData("text").trimEnd().split(/\t|\r?\n/), inputs = [...$("fields").querySelectorAll("input")];
  if (cells.length < 2) return;
  event.preventDefault();
  const rest = inputs.slice(inputs.indexOf(event.target));
  if (cells.length > rest.length) return act(() => Promise.reject(new Error(`That is ${cells.length} values, for ${rest.length} fields.`)));
  cells.forEach((cell, place) => (rest[place].value = cell));
}

$("answer").onsubmit = (event) => {
  event.preventDefault();
  const inputs = [...$("fields").querySelectorAll("input")];
  const blank = inputs.find((input) => !input.value.trim());
  if (blank) return blank.focus();
  const told = isItemised()
    ? { costs: Object.fromEntries(inputs.map((input) => [input.parentNode.firstChild.data, input.value])) }
    : { value: inputs[0].value };
  act(async () => {
    await call("tell", { id: shown.id, correct: isCorrection, ...told });
    await refresh();
  });
};
$("skip").onclick = () => act(() => call("skip", { id: shown.id }).then(refresh));
$("cancel").onclick = () => act(refresh);
$("ask").onclick = () => act(() => askNext().then(refresh));
$("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.token = $("token").value.trim();
  act(refresh);
};
document.onkeydown = (event) => {
  if (event.altKey && event.key === "ArrowUp" && page?.recent.length && !isBusy) {
    event.preventDefault();
    show(page.recent[0], true);
  }
  if (event.key === "Escape" && isCorrection) act(refresh);
};
act(refresh);
