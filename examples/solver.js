// A solver for `rueless decide ... --solver-command "node solver.js 3"`: the k best items.
const readline = require("node:readline");

const count = Number(process.argv[2] ?? 1);
let setting = null;

function solve(weights) {
  if (count > weights.length) {
    return { error: `cannot choose ${count} of ${weights.length} items` };
  }
  const sign = setting.sense === "max" ? -1 : 1;
  const ranked = [...weights.keys()].sort((a, b) => sign * (weights[a] - weights[b]));
  const chosen = new Set(ranked.slice(0, count));
  return {
    vector: weights.map((_, item) => Number(chosen.has(item))),
    answer: setting.items.filter((_, item) => chosen.has(item)),
  };
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (setting === null) {
    // The first line holds the items and the sense, and gets no answer.
    setting = message;
  } else {
    // Standard output is for answers alone. Log with console.error.
    console.log(JSON.stringify(solve(message.weights)));
  }
});
