// Counts the keys for the edits that keys.py sends. A key with Shift or Ctrl counts as one.

import { readFileSync } from "node:fs";
import * as select from "../src/fewparse/annotation/static/selection.js";
import { chainOver } from "../src/fewparse/annotation/static/structure.js";

const MOVES = select.moves(1);
const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Shift+ArrowLeft", "Shift+ArrowRight", "Home", "End", "D"];
const WAYS = {
  "arrows, Home, End and D alone": { moves: ARROWS, letters: false },
  "G and two letters, every time": { moves: ["ArrowDown", "End", "Home"], letters: true, always: true },
  "the shortest way": { moves: Object.keys(MOVES), letters: true },
};

/** Selected words stand for the top bracket over them. */
function isReady(sentence, selection, { start, end, index }) {
  const top = chainOver(sentence, selection)[0] ?? null;
  return selection.start === start && selection.end === end && (selection.bracket ?? top) === index;
}

/** The fewest keys, breadth first. One letter is enough for a word whose edit is not a letter's key. */
function keysToSelect(sentence, from, edit, way) {
  const seen = new Set();
  const levels = [[from]];
  const add = (cost, selection) => (levels[cost] ??= []).push(selection);
  for (let cost = 0; cost < levels.length; cost++) {
    for (const selection of levels[cost] ?? []) {
      const key = `${selection.anchor} ${selection.focus} ${selection.bracket}`;
      const isWanted = isReady(sentence, selection, edit) && (cost > 0 || !way.always);
      if (isWanted) return cost;
      if (seen.has(key)) continue;
      seen.add(key);
      for (const move of cost > 0 || !way.always ? way.moves : []) add(cost + 1, MOVES[move](sentence, selection));
      if (!way.letters) continue;
      const first = select.firstLettered(sentence, selection);
      const nearest = (word) => Math.max(first, Math.min(word, first + select.LETTERS.length - 1));
      const [anchor, focus] = [nearest(edit.start), nearest(edit.end - 1)];
      add(cost + 3, select.over(sentence, select.words(anchor, focus)));
      // A phrase that is longer than the alphabet is finished with the arrows.
      if (focus - anchor !== edit.end - 1 - edit.start && way.always) return cost + 3 + keysToSelect(sentence, select.words(anchor, focus), edit, WAYS["the shortest way"]);
      if (edit.end - edit.start === 1 && edit.keys === 1 && !way.always) add(cost + 2, select.words(anchor));
    }
  }
  throw new Error("the selection cannot be reached");
}

const sentences = JSON.parse(readFileSync(0, "utf8"));
const edits = sentences.flat().length;
console.log(`${edits} edits in ${sentences.length} sentences. Keys for each edit, by how it is selected:`);
for (const [name, way] of Object.entries(WAYS)) {
  let keys = 0;
  for (const own of sentences) {
    let last = { start: 0, end: 1, action: "remove" };
    for (const edit of own) {
      const from = select.over(edit.sentence, last, last.action === "remove" ? null : 0);
      keys += keysToSelect(edit.sentence, from, edit, way) + edit.keys;
      last = edit;
    }
  }
  console.log(`${(keys / edits).toFixed(2)}  ${name}`);
}
