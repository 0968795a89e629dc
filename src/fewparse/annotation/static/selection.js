// What is selected: the words `start` to `end`, and perhaps the `bracket` over them or an `insert`
// (an empty element) beside them. Nothing here touches the page.

import { chainOver, columns, isDoubtful, parentOf, reach } from "./structure.js";

export const LETTERS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"];

const within = (sentence, position) => Math.max(0, Math.min(sentence.words.length - 1, position));

export function words(anchor, focus = anchor) {
  const [start, end] = [Math.min(anchor, focus), Math.max(anchor, focus) + 1];
  return { start, end, anchor, focus, bracket: null, insert: null };
}

export function bracket(sentence, index) {
  const { start, end } = sentence.spans[index];
  return { ...words(start, end - 1), bracket: index };
}

export function insert(sentence, index) {
  const { position, hidden } = sentence.inserts[index];
  return { ...words(within(sentence, position)), insert: hidden ? null : index };
}

/** These words, and their bracket at `depth` of a unary chain if that is given and they have one. */
export function over(sentence, { start, end }, depth = 0) {
  const chain = chainOver(sentence, { start, end });
  if (depth !== null && chain.length) return bracket(sentence, chain[depth] ?? chain.at(-1));
  return words(within(sentence, start), within(sentence, end - 1));
}

/** The cells `from` and `to` which the selection reaches. */
export function extent(sentence, selection) {
  const layout = columns(sentence);
  if (selection.bracket !== null) return layout.spans[selection.bracket];
  const at = layout.inserts[selection.insert];
  return { from: at ?? layout.words[selection.start], to: (at ?? layout.words[selection.end - 1]) + 1 };
}

export function sideways(sentence, selection, step) {
  const { from, to } = extent(sentence, selection);
  const { cells } = columns(sentence);
  const cell = cells[step > 0 ? to : from - 1] ?? cells.at(step > 0 ? -1 : 0);
  return "insert" in cell ? insert(sentence, cell.insert) : words(cell.word);
}

export const extend = (sentence, { anchor, focus }, step) => words(anchor, within(sentence, focus + step));

export function nextPhrase(sentence, selection, step) {
  const edge = step > 0 ? selection.end : selection.start;
  if (edge === (step > 0 ? sentence.words.length : 0)) return selection;
  const far = reach(sentence, edge, step);
  return over(sentence, { start: Math.min(edge, far), end: Math.max(edge, far) });
}

export function extendByPhrase(sentence, selection, step) {
  const { start, end } = nextPhrase(sentence, selection, step);
  return step > 0 ? words(selection.start, end - 1) : words(selection.end - 1, start);
}

export function up(sentence, selection) {
  const index = sentence.inserts[selection.insert]?.parent ?? parentOf(sentence, selection);
  return index < 0 ? selection : bracket(sentence, index);
}

export function down(sentence, selection) {
  const inner = selection.bracket !== null && sentence.spans[selection.bracket + 1];
  const isChild = inner && inner.start < selection.end;
  return isChild ? bracket(sentence, selection.bracket + 1) : words(selection.start);
}

export function nextDoubtful(sentence, selection) {
  const doubtful = [...sentence.spans.keys()].filter((index) => isDoubtful(sentence.spans[index]));
  const index = doubtful.find((index) => index > (selection.bracket ?? -1)) ?? doubtful[0];
  return index === undefined ? selection : bracket(sentence, index);
}

/** The word that gets the first letter. In a long sentence, the letters lie around the selection. */
export function firstLettered(sentence, selection) {
  return Math.max(0, Math.min(selection.start - LETTERS.length / 2, sentence.words.length - LETTERS.length));
}

/**
 * The words of the selected bracket once its `edge` ("start" or "end") has taken in the phrase
 * beside it, or has given up its outermost part. Null if it cannot move that way.
 */
export function movedEdge(sentence, { start, end }, edge, step) {
  const isGrowing = step > 0 === (edge === "end");
  const span = { start, end };
  const limit = isGrowing ? step * Infinity : edge === "end" ? start + 1 : end - 1;
  span[edge] = reach(sentence, span[edge], step, limit);
  return 0 <= span.start && span.start < span.end && span.end <= sentence.words.length ? span : null;
}

/** Where an empty element goes that is put before or after the selection, as its sister. */
export function beside(sentence, selection, step) {
  const { from, to } = extent(sentence, selection);
  const sister = sentence.inserts[selection.insert];
  const parent = sister?.parent ?? parentOf(sentence, selection);
  return {
    start: sister?.position ?? (step > 0 ? selection.end : selection.start),
    // Nothing stands beside the top bracket, so it goes inside.
    index: parent < 0 && selection.bracket !== null ? selection.bracket : parent,
    insert: 1 + columns(sentence).inserts.findLastIndex((at) => 0 <= at && at < (step > 0 ? to : from)),
  };
}

/** The keys that only move the selection, for text that runs in the direction `forwards`. */
export function moves(forwards) {
  const both = (prefix, how) => ({
    [`${prefix}ArrowLeft`]: (sentence, selection) => how(sentence, selection, -forwards),
    [`${prefix}ArrowRight`]: (sentence, selection) => how(sentence, selection, forwards),
  });
  return {
    ...both("", sideways),
    ...both("Shift+", extend),
    ...both("Control+", nextPhrase),
    ...both("Control+Shift+", extendByPhrase),
    ArrowUp: up,
    ArrowDown: down,
    Home: () => words(0),
    End: (sentence) => words(sentence.words.length - 1),
    "Shift+Home": (_, { end }) => words(end - 1, 0),
    "Shift+End": (sentence, { start }) => words(start, sentence.words.length - 1),
    D: nextDoubtful,
  };
}
