// The parser's score on each sentence before it was corrected, with a moving average.

const WINDOW = 10;
const [LEFT, TOP, HEIGHT] = [30, 8, 120];

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

export function drawPlot(svg, note, scores) {
  svg.toggleAttribute("hidden", !scores.length);
  if (!scores.length) {
    note.textContent = "This fills in as you accept sentences that a parser has bracketed.";
    return;
  }
  const earlier = scores.slice(-2 * WINDOW, -WINDOW);
  const latest = scores.slice(-WINDOW);
  note.textContent =
    `${mean(latest).toFixed(0)} on the last ${latest.length}` +
    (earlier.length ? `, and ${mean(earlier).toFixed(0)} on the ${earlier.length} before.` : ".") +
    " You get the hard sentences, so ordinary text does better. When the line stays flat, more trees buy little.";
  const right = svg.clientWidth - 8;
  const x = (index) => LEFT + 8 + ((right - LEFT - 8) * index) / Math.max(WINDOW - 1, scores.length - 1);
  const y = (score) => TOP + HEIGHT * (1 - score / 100);
  const averages = scores.map((_, index) => mean(scores.slice(Math.max(0, index + 1 - WINDOW), index + 1)));
  svg.replaceChildren(
    ...[0, 25, 50, 75, 100].flatMap((score) => [
      shape("line", { x1: LEFT, x2: right, y1: y(score), y2: y(score) }),
      shape("text", { x: LEFT - 4, y: y(score) + 4, "text-anchor": "end" }, score),
    ]),
    shape("text", { x: right, y: y(0) + 16, "text-anchor": "end" }, "sentences, in the order accepted"),
    ...scores.map((score, index) => shape("circle", { cx: x(index), cy: y(score), r: 3 })),
    shape("polyline", { points: averages.map((score, index) => `${x(index)},${y(score)}`).join(" ") }),
  );
}
