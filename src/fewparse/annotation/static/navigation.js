// Going from one sentence to another.

import { edit } from "./edits.js";
import * as select from "./selection.js";
import { change, request } from "./server.js";
import { state } from "./state.js";
import { refreshStatus, sentencesLeft } from "./status.js";
import { choose, show } from "./view.js";

/** `where` gives the selection in it. */
export async function open(id, where = () => select.words(0)) {
  const sentence = await request(`sentences/${id}/open`, {});
  state.concluded = null;
  show(sentence, where(sentence));
}

/** Without a sentence to go on from, this returns to where the work stopped. */
export async function showNext(after = state.sentence?.id ?? null) {
  show(await request("next", { after }));
  state.shownAt = performance.now();
  await refreshStatus();
}

/** In a finished project, there is still the treebank to read. */
export const goOn = () => (sentencesLeft() || !state.sentence?.following ? showNext() : open(state.sentence.following));

export async function conclude(action) {
  const { sentence } = state;
  const bare = sentence.spans.findIndex((span) => !span.label);
  if (action === "accept" && bare >= 0 && sentence.spans.some((span) => span.label)) choose(select.bracket(sentence, bare));
  await edit(action);
  state.shownAt = performance.now();
  // Whoever corrects an old tree came from a list or a search, and goes on from there.
  if (sentence.was_accepted) return;
  state.concluded = state.sentence;
  await showNext();
}

export const canUndo = () => Boolean(state.sentence?.can_undo || state.concluded);

export async function undo() {
  if (state.sentence?.can_undo) return edit("undo");
  const { id, revision } = state.concluded;
  state.concluded = null;
  show(await change(`sentences/${id}`, { revision, action: "undo" }));
  await refreshStatus();
}

/** Show what is stored. An untouched sentence gets the latest parser's brackets. */
export async function catchUp() {
  await refreshStatus();
  if (!state.sentence) return sentencesLeft() && showNext(null);
  const stored = await request(`sentences/${state.sentence.id}/open`, {});
  if (stored.revision === state.sentence.revision) return;
  show(stored, select.over(stored, state.selection, null));
  state.shownAt = performance.now();
}
