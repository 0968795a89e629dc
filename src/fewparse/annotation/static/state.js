// What the page shows now. The server has the truth, and `view.js` puts this on the screen.

import { words } from "./selection.js";

export const state = {
  status: { labels: [], scores: [], counts: {} },
  sentence: null,
  selection: words(0),
  /** While the words show their letters: the words that have one, and how many were typed. */
  lettering: null,
  /** The sentence that was accepted or skipped just before this one, for Undo. */
  concluded: null,
  /** When a sentence last appeared without being asked for by name. */
  shownAt: -Infinity,
};

/** Sends "sentence" when another sentence or version is shown, and "status" when that changes. */
export const changes = new EventTarget();

export const isFinished = () => ["accepted", "skipped"].includes(state.sentence?.status);
export const isUnfinished = () => state.sentence !== null && !isFinished();
export const selectedWords = () => state.sentence.words.slice(state.selection.start, state.selection.end);
