// Putting the sentence, its place in its document, and the selection on the screen.

import { directionOf, drawSentence, markLetters, markSelection, reveal } from "./brackets.js";
import { byId, element, figure } from "./dom.js";
import * as select from "./selection.js";
import { changes, selectedWords, state } from "./state.js";

export const STATES = { new: "new", begun: "begun", correcting: "half corrected", accepted: "accepted", skipped: "skipped" };
const NONE_LEFT = "No sentences are left. Add more with --text, or export your trees.";

const view = byId("sentence");

export const forwards = () => (view.dir === "rtl" ? -1 : 1);

export function show(sentence, selection = select.words(0)) {
  const before = state.sentence?.id === sentence?.id ? state.sentence : null;
  Object.assign(state, { sentence, lettering: null });
  if (!before) view.scrollTop = 0;
  if (sentence) {
    view.dir = byId("footer").dir = directionOf(sentence.words.join(""));
    const isLike = (span) => (old) => old.start === span.start && old.end === span.end && old.label === span.label;
    drawSentence(view, sentence, (span) => before !== null && !before.spans.some(isLike(span)));
  } else {
    view.replaceChildren(element("p", { dir: "ltr" }, NONE_LEFT));
  }
  showPlace(sentence);
  choose(selection);
  changes.dispatchEvent(new Event("sentence"));
}

function showPlace(sentence) {
  const place = sentence && [`Sentence ${figure(sentence.number)}`, sentence.source, sentence.name];
  byId("place").textContent = place?.filter(Boolean).join(" · ") ?? "";
  Object.assign(byId("state"), { textContent: STATES[sentence?.status] ?? "", className: `state ${sentence?.status}` });
  for (const part of ["before", "after", "note"]) {
    byId(part).textContent = byId(part).title = sentence?.[part] ?? "";
    byId(part).hidden = !sentence?.[part];
  }
}

export function choose(selection) {
  state.selection = selection;
  markSelection(view, selection);
  markLetters(view, state.lettering ? select.LETTERS : [], state.lettering?.first);
  byId("selection").replaceChildren(...(state.sentence ? describe(state.sentence, selection) : []));
  reveal(view, selection);
  changes.dispatchEvent(new Event("selection"));
}

function describe(sentence, { bracket, insert }) {
  const part = (text, dir) => element("bdi", { dir }, text);
  if (state.lettering) return [part("Type the letters of the first and the last word.", "ltr")];
  if (insert !== null) return [part(sentence.inserts[insert].text, "ltr")];
  const label = bracket === null ? [] : [part(sentence.spans[bracket].label || "bracket", "ltr"), ": "];
  return [...label, part(selectedWords().join(" "), view.dir)];
}

view.addEventListener("pointerdown", (event) => {
  const { word, bracket, insert } = event.target.closest("[data-word], [data-bracket], [data-insert]")?.dataset ?? {};
  state.lettering = null;
  if (bracket) choose(select.bracket(state.sentence, Number(bracket)));
  if (insert) choose(select.insert(state.sentence, Number(insert)));
  if (word) choose(select.words(event.shiftKey ? state.selection.anchor : Number(word), Number(word)));
  if (event.target.hasPointerCapture(event.pointerId)) event.target.releasePointerCapture(event.pointerId);
});

view.addEventListener("pointerover", (event) => {
  const word = event.target.closest("[data-word]")?.dataset.word;
  const { anchor, bracket, insert } = state.selection;
  if (word && event.buttons === 1 && bracket === null && insert === null) choose(select.words(anchor, Number(word)));
});

// The sentence's own box changes as it is drawn, so the one around it is watched.
let width = view.offsetWidth;
new ResizeObserver(() => {
  if (view.offsetWidth !== width && state.sentence) show(state.sentence, state.selection);
  width = view.offsetWidth;
}).observe(byId("desk"));
