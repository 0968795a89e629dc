// What is selected: the words `start` to `end`, and perhaps the bracket over them.

import { isDoubtful } from "./brackets.js";

export function words(anchor, focus = anchor) {
  const [start, end] = [Math.min(anchor, focus), Math.max(anchor, focus) + 1];
  return { start, end, anchor, focus, bracket: null };
}

export function bracket(sentence, index) {
  const { start, end } = sentence.spans[index];
  return { ...words(start, end - 1), bracket: index };
}

export function sideways(sentence, selection, step, extend) {
  const within = (position) => Math.max(0, Math.min(sentence.words.length - 1, position));
  if (extend) return words(selection.anchor, within(selection.focus + step));
  return words(within(step > 0 ? selection.end : selection.start - 1));
}

export function up(sentence, selection) {
  const index = sentence.spans.findLastIndex(
    ({ start, end }, index) =>
      start <= selection.start && selection.end <= end && index < (selection.bracket ?? Infinity),
  );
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

/** The same words in a changed tree, and their bracket at `depth` of a unary chain if that is given. */
export function again(sentence, { start, end }, depth) {
  const last = sentence.words.length - 1;
  const over = chainOver(sentence, { start, end });
  if (depth !== null && over.length) return bracket(sentence, over[depth] ?? over.at(-1));
  return words(Math.min(start, last), Math.min(end - 1, last));
}

export function chainOver({ spans }, { start, end }) {
  return [...spans.keys()].filter((index) => spans[index].start === start && spans[index].end === end);
}
