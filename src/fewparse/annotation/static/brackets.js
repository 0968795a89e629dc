// A tree as bars over its words, wrapped into lines like text.

import { element } from "./dom.js";

const DOUBTFUL_BELOW = 0.8;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}]/gu;

export const isDoubtful = (span) => !span.decided && span.probability < DOUBTFUL_BELOW;

export function drawSentence(container, sentence) {
  const text = sentence.words.join("");
  const count = (pattern) => text.match(pattern)?.length ?? 0;
  container.dir = 2 * count(RIGHT_TO_LEFT) > count(/\p{L}/gu) ? "rtl" : "ltr";
  const words = sentence.words.map((word, position) => {
    const tag = sentence.tags && element("small", {}, sentence.tags[position]);
    const made = element("div", { className: "word" }, element("bdi", {}, word), tag);
    made.dataset.word = position;
    return made;
  });
  container.replaceChildren(element("div", { className: "measuring" }, ...words));
  const widths = words.map((word) => Math.ceil(word.getBoundingClientRect().width));
  // A bracket over one word must have room for its label.
  for (const { start, end, label } of sentence.spans) {
    if (end - start === 1) widths[start] = Math.max(widths[start], 14 + 9 * label.length);
  }
  const lines = breakLines(widths, container.clientWidth, sentence.spans);
  container.replaceChildren(...lines.map((line) => drawLine(sentence, words, widths, ...line)));
}

/** Fill each line, but go back a little for a break that cuts fewer brackets. */
function breakLines(widths, room, spans) {
  const cut = (at) => spans.filter(({ start, end }) => start < at && at < end).length;
  const lines = [];
  for (let first = 0; first < widths.length; ) {
    let last = first + 1;
    for (let used = widths[first]; used + widths[last] <= room; last++) used += widths[last];
    const earliest = last === widths.length ? last : Math.ceil(first + 0.7 * (last - first));
    for (let at = last - 1; at >= earliest; at--) if (cut(at) < cut(last)) last = at;
    lines.push([first, last]);
    first = last;
  }
  return lines;
}

function drawLine(sentence, words, widths, first, last) {
  const heights = new Array(last - first).fill(0);
  const bars = [];
  // In reverse preorder, every bracket comes after those inside it.
  for (let index = sentence.spans.length - 1; index >= 0; index--) {
    const span = sentence.spans[index];
    const [from, to] = [Math.max(span.start, first) - first, Math.min(span.end, last) - first];
    if (from >= to) continue;
    const height = 1 + Math.max(...heights.slice(from, to));
    heights.fill(height, from, to);
    const bar = drawBracket(span, index, first, last);
    bar.style.gridColumn = `${from + 1} / ${to + 1}`;
    bars.push([bar, height]);
  }
  const top = Math.max(...heights) + 1;
  const line = element("div", { className: "line" });
  line.style.gridTemplateColumns = widths.slice(first, last).map((width) => `${width}px`).join(" ");
  for (const [part, height] of [...bars, ...words.slice(first, last).map((word) => [word, 0])]) {
    part.style.gridRow = top - height;
    line.append(part);
  }
  return line;
}

function drawBracket(span, index, first, last) {
  const percent = span.probability === undefined ? "" : `${Math.round(100 * span.probability)}%`;
  const note = isDoubtful(span) && span.end - span.start > 1 && element("small", {}, percent);
  const bar = element("div", { className: "bracket" }, span.label || "•", note);
  bar.title = `${span.label} ${span.decided ? "" : percent}`.trim();
  bar.dataset.bracket = index;
  bar.classList.toggle("doubtful", isDoubtful(span));
  bar.classList.toggle("decided", span.decided);
  bar.classList.toggle("from-before", span.start < first);
  bar.classList.toggle("goes-on", span.end > last);
  return bar;
}

export function markSelection(container, { start, end, bracket }) {
  for (const word of container.querySelectorAll(".word")) {
    const isInside = start <= word.dataset.word && word.dataset.word < end;
    word.classList.toggle("selected", isInside && bracket === null);
    word.classList.toggle("covered", isInside && bracket !== null);
  }
  for (const bar of container.querySelectorAll(".bracket")) {
    bar.classList.toggle("selected", Number(bar.dataset.bracket) === bracket);
  }
}
