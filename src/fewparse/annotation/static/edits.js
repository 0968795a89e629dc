// Changing the tree that is shown.

import { say } from "./dom.js";
import { ask } from "./queue.js";
import * as select from "./selection.js";
import { change } from "./server.js";
import { selectedWords, state } from "./state.js";
import { refreshStatus } from "./status.js";
import { chainOver } from "./structure.js";
import { choose, show } from "./view.js";

const depthOfSelection = ({ sentence, selection } = state) => chainOver(sentence, selection).indexOf(selection.bracket);

/** `after` gives the selection in the changed sentence. By default it stays where it is. */
export async function edit(action, fields = {}, after = sameSelection()) {
  const { sentence, selection } = state;
  const where = { start: selection.start, end: selection.end, index: selection.bracket ?? -1, insert: selection.insert };
  const changed = await change(`sentences/${sentence.id}`, { revision: sentence.revision, action, ...where, ...fields });
  show(changed, after(changed));
  if (changed.remark) say(changed.remark);
  if (changed.remark || changed.status !== sentence.status) await refreshStatus();
}

function sameSelection() {
  const [{ selection }, depth] = [state, depthOfSelection()];
  return (changed) =>
    changed.inserts[selection.insert] ? select.insert(changed, selection.insert) : select.over(changed, selection, depth < 0 ? null : depth);
}

async function askThen(act, ...question) {
  const answer = await ask(...question);
  if (answer !== null) await act(answer);
}

/** Selected words stand for the top bracket over them. Returns whether a bracket is selected then. */
function takeBracket() {
  const { sentence, selection } = state;
  if (selection.bracket === null && selection.insert === null) choose(select.over(sentence, selection));
  return state.selection.bracket !== null;
}

export const hasBracket = ({ sentence, selection } = state) =>
  sentence !== null && selection.insert === null && chainOver(sentence, selection).length > 0;

export function add(text = "") {
  const [{ selection }, depth] = [state, Math.max(0, depthOfSelection())];
  return edit("add", { text }, (changed) => select.over(changed, selection, depth));
}

export function remove() {
  takeBracket();
  const { start, end } = state.selection;
  return edit("remove", {}, () => select.words(start, end - 1));
}

export function confirm() {
  takeBracket();
  return edit("confirm");
}

/** A label's key keeps the function tags and index of the bracket; a typed label is taken whole. */
export function label(text, action = "category") {
  if (state.selection.insert !== null) return say("Press L to change an empty element.");
  return takeBracket() ? edit(action, { text }) : add(text);
}

export function typeLabel({ extend = false } = {}) {
  const { sentence, selection, status } = state;
  if (selection.insert !== null) return typeEmpty("Empty element", sentence.inserts[selection.insert].text, "rewrite");
  const own = takeBracket() ? sentence.spans[state.selection.bracket].label : "";
  const question = "Label, with any function tags and index, such as NP-SBJ-1";
  const options = { choices: status.whole_labels, selected: !extend };
  return askThen((text) => label(text, "label"), question, extend ? `${own}-` : own, options);
}

export const wrap = () => askThen(add, "Label of the outer bracket", "", { choices: state.status.whole_labels });

function typeEmpty(question, value, action, fields = {}, after = undefined) {
  const act = (text) => text && edit(action, { ...fields, text }, after);
  return askThen(act, question, value, { choices: state.status.empties, selected: false });
}

export function addEmpty(step) {
  const place = select.beside(state.sentence, state.selection, step);
  const question = `Empty element ${step > 0 ? "after" : "before"} the selection, such as ${state.status.empties[0] ?? "(NP-SBJ (-NONE- *))"}`;
  const after = (changed) => select.insert(changed, Math.min(place.insert, changed.inserts.length - 1));
  return typeEmpty(question, "", "insert", place, after);
}

/** An empty element has no edges, and moves as a whole. */
function shiftEmpty(step) {
  const { inserts } = state.sentence;
  const [own, other] = [inserts[state.selection.insert], inserts[state.selection.insert + step]];
  const swaps = other?.position === own.position && other.parent === own.parent;
  const index = state.selection.insert + (swaps ? step : 0);
  return edit("shift", { step }, (changed) => select.insert(changed, index));
}

export function moveEdge(edge, step) {
  if (state.selection.insert !== null) return shiftEmpty(step);
  takeBracket();
  const span = select.movedEdge(state.sentence, state.selection, edge, step);
  const { label } = state.sentence.spans[state.selection.bracket];
  const after = (changed) => select.over(changed, span, Math.max(0, chainOver(changed, span).findIndex((index) => changed.spans[index].label === label)));
  return span && edit("move", span, after);
}

export function typeForWord(action, noun, values) {
  const question = `${noun} of ${selectedWords()[0]}`;
  return askThen((text) => edit(action, { text }), question, values?.[state.selection.start] ?? "");
}

export const typeNote = () => askThen((text) => edit("note", { text }), "Your note on this sentence", state.sentence.note, { selected: false });

function respell(text, end) {
  const { start } = state.selection;
  return edit("respell", { text, end }, () => select.words(start));
}

export function split() {
  const act = (text) => respell(text.replaceAll("\u3000", " "), state.selection.end);
  return askThen(act, "Type a space at each split", selectedWords().join(" "), { selected: false });
}

export function join() {
  const { start } = state.selection;
  const end = Math.max(state.selection.end, start + 2);
  return respell(state.sentence.words.slice(start, end).join(""), end);
}
