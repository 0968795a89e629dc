// A tree as bars over its words, wrapped into lines like text.

import { element } from "./dom.js";
import { columns, isDoubtful } from "./structure.js";

const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}\p{Script=Adlam}]/gu;
const [LABEL_MARGIN, LETTER_WIDTH] = [14, 8];

export function directionOf(text) {
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  return 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
}

/** Brackets for which `isFresh` holds stand out for a moment. */
export function drawSentence(container, sentence, isFresh) {
  const layout = columns(sentence);
  const cells = layout.cells.map((cell) => ("word" in cell ? drawWord(sentence, cell.word) : drawInsert(sentence, cell.insert)));
  const ruler = element("div", { className: "measuring" }, ...cells);
  container.append(ruler);
  const widths = cells.map((cell) => Math.ceil(cell.getBoundingClientRect().width));
  const spans = sentence.spans.map((span, index) => ({ ...span, ...layout.spans[index], index, isFresh: isFresh(span) }));
  // A bracket over few words must have room for its label.
  for (const { from, to, label } of spans.toReversed()) {
    const lacking = LABEL_MARGIN + LETTER_WIDTH * label.length - widths.slice(from, to).reduce((sum, width) => sum + width);
    widths[from] += Math.max(0, lacking);
  }
  const [room, top] = [ruler.clientWidth, container.scrollTop];
  container.replaceChildren(...breakLines(widths, room, spans).map((line) => drawLine(spans, cells, widths, ...line)));
  container.scrollTop = top;
}

function drawWord({ spelled, tags, lemmas }, word) {
  const tag = tags && element("small", {}, tags[word]);
  const lemma = lemmas && element("small", { className: "lemma", dir: "auto" }, lemmas[word] || "\u00a0");
  return element("div", { className: "word", dataset: { word } }, element("bdi", {}, spelled[word]), tag, lemma);
}

function drawInsert(sentence, insert) {
  const { label, content, text, decided, indices } = sentence.inserts[insert];
  const properties = { className: "empty", title: text, dataset: { insert, indices } };
  const made = element("div", properties, element("b", { dir: "ltr" }, label), element("span", { dir: "ltr" }, content));
  made.classList.toggle("decided", decided);
  return made;
}

/** Fill each line, but go back a little for a break that cuts fewer brackets and costs no line. */
function breakLines(widths, room, spans) {
  const cut = (at) => spans.filter(({ from, to }) => from < at && at < to).length;
  const fullLineEnd = (first) => {
    let last = first + 1;
    for (let used = widths[first]; used + widths[last] <= room; last++) used += widths[last];
    return last;
  };
  const linesFrom = (first) => (first < widths.length ? 1 + linesFrom(fullLineEnd(first)) : 0);
  const lines = [];
  for (let first = 0; first < widths.length; ) {
    let last = fullLineEnd(first);
    const [earliest, rest] = [Math.ceil(first + 0.7 * (last - first)), linesFrom(last)];
    for (let at = last - 1; at >= earliest && linesFrom(at) === rest; at--) if (cut(at) < cut(last)) last = at;
    lines.push([first, last]);
    first = last;
  }
  return lines;
}

function drawLine(spans, cells, widths, first, last) {
  const heights = new Array(last - first).fill(0);
  const bars = [];
  // In reverse preorder, every bracket comes after those inside it.
  for (const span of spans.toReversed()) {
    const [from, to] = [Math.max(span.from, first) - first, Math.min(span.to, last) - first];
    if (from >= to) continue;
    const height = 1 + Math.max(...heights.slice(from, to));
    heights.fill(height, from, to);
    const bar = drawBracket(span, first, last);
    bar.style.gridColumn = `${from + 1} / ${to + 1}`;
    bars.push([bar, height]);
  }
  const top = Math.max(...heights) + 1;
  const line = element("div", { className: "line" });
  line.style.gridTemplateColumns = widths.slice(first, last).map((width) => `${width}px`).join(" ");
  for (const [part, height] of [...bars, ...cells.slice(first, last).map((cell) => [cell, 0])]) {
    part.style.gridRow = top - height;
    line.append(part);
  }
  return line;
}

function drawBracket(span, first, last) {
  const percent = span.probability === undefined ? "" : `${Math.round(100 * span.probability)}%`;
  const note = isDoubtful(span) && span.end - span.start > 1 && element("small", {}, percent);
  const dataset = { bracket: span.index, indices: span.indices };
  const bar = element("div", { className: "bracket", dataset }, element("span", { dir: "ltr" }, span.label || "•", note));
  bar.title = `${span.label} ${span.decided ? "" : percent}`.trim();
  bar.classList.toggle("doubtful", isDoubtful(span));
  bar.classList.toggle("decided", span.decided);
  bar.classList.toggle("fresh", span.isFresh);
  bar.classList.toggle("from-before", span.from < first);
  bar.classList.toggle("goes-on", span.to > last);
  return bar;
}

export function markSelection(container, { start, end, bracket, insert }) {
  for (const word of container.querySelectorAll(".word")) {
    const isInside = insert === null && start <= word.dataset.word && word.dataset.word < end;
    word.classList.toggle("selected", isInside && bracket === null);
    word.classList.toggle("covered", isInside && bracket !== null);
  }
  const indicesOf = (node) => node?.dataset.indices.split(",").filter(Boolean) ?? [];
  const selected = `[data-bracket="${bracket}"], [data-insert="${insert}"]`;
  const indices = indicesOf(container.querySelector(selected));
  for (const node of container.querySelectorAll(".bracket, .empty")) {
    node.classList.toggle("selected", node.matches(selected));
    node.classList.toggle("coindexed", indicesOf(node).some((index) => indices.includes(index)));
  }
}

/** Show the `letters` on the words from `first` on. */
export function markLetters(container, letters, first) {
  for (const word of container.querySelectorAll(".word")) {
    word.dataset.letter = letters[word.dataset.word - first] ?? "";
  }
}

/** Scroll no further than it takes to see the end of the selection that moves. */
export function reveal(container, { focus, bracket, insert }) {
  const isWords = bracket === null && insert === null;
  const parts = [...container.querySelectorAll(isWords ? `[data-word="${focus}"]` : ".selected")];
  const { top, bottom } = container.getBoundingClientRect();
  const isInView = (part) => top <= part.getBoundingClientRect().top && part.getBoundingClientRect().bottom <= bottom;
  if (!parts.some(isInView)) parts[0]?.scrollIntoView({ block: "nearest" });
}
