// Small charts. Their labels are HTML, so that they stay readable on a phone.

import { html } from "./vendor/preact-htm.js";
import { amount } from "./parts.js";

function Frame({ values, label, ends, draw }) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const y = (value) => 98 - (96 * (value - low)) / (high - low || 1);
  return html`<div class="chart">
    <div class="scale" aria-hidden="true"><span>${amount(high)}</span><span>${amount(low)}</span></div>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label=${label}>
      <line x1="0" x2="100" y1=${y(0)} y2=${y(0)} />${draw(y)}
    </svg>
    <div class="ends" aria-hidden="true">${ends.map((end) => html`<span>${end}</span>`)}</div>
  </div>`;
}

export function Lines({ steps, lines, label, end = `Round ${steps.at(-1)}` }) {
  const last = steps.at(-1) || 1;
  const draw = (y) => lines.map(({ values }, number) => html`<polyline class=${`line-${number}`}
    points=${values.map((value, at) => `${(100 * steps[at]) / last},${y(value)}`).join(" ")} />`);
  return html`<${Frame} values=${lines.flatMap((line) => line.values)} label=${label} ends=${["Start", end]} draw=${draw} />
    <ul class="legend">${lines.map(({ name, values }, number) => html`<li class=${`line-${number}`}>${name}: ${amount(values.at(-1))}</li>`)}</ul>`;
}

// Each point is [rounds, saving, low, high]. The first intervals are missing or very wide, so the later half sets the scale.
export function Savings({ points, label }) {
  const last = points.at(-1)[0];
  const bounded = points.filter((point) => point[2] !== null);
  const values = [...points.map((point) => point[1]), ...bounded.slice(bounded.length >> 1).flatMap((point) => point.slice(2))];
  const path = (some, column, y) => some.map((point) => `${(100 * point[0]) / last},${y(point[column])}`).join(" ");
  const draw = (y) => html`<polygon class="line-0" points=${`${path(bounded, 2, y)} ${path([...bounded].reverse(), 3, y)}`} />
    <polyline class="line-0" points=${path([[0, 0], ...points], 1, y)} />`;
  return html`<${Frame} values=${values} label=${label} ends=${["Start", `${last} rounds compared`]} draw=${draw} />`;
}

export function Schedule({ slots, amounts }) {
  const values = slots.map((slot) => amounts[slot] ?? 0);
  const width = 100 / slots.length;
  const draw = (y) => values.map((value, at) => html`<rect class=${value > 0 ? "line-0" : "line-1"} x=${(at + 0.1) * width}
    width=${0.8 * width} y=${Math.min(y(0), y(value))} height=${Math.abs(y(value) - y(0))} />`);
  const ends = [slots[0], slots[slots.length >> 1], slots.at(-1)];
  return html`<${Frame} values=${values} label="Energy bought above the line, and sold below it" ends=${ends} draw=${draw} />
    <ul class="legend"><li class="line-0">Bought, above the line</li><li class="line-1">Sold, below it</li></ul>`;
}
