// Everything that a key or a button can do. A command with a `place` has a button there.

import * as edits from "./edits.js";
import { canUndo, conclude, goOn, open, undo } from "./navigation.js";
import { hasRows, stepThroughRows, toggleTab } from "./panel.js";
import { control, exportTrees, setLabels } from "./project.js";
import { consult } from "./queue.js";
import * as select from "./selection.js";
import { isFinished, isUnfinished, state } from "./state.js";
import { choose, forwards } from "./view.js";

const DIGITS = [..."1234567890"];
export const LABEL_KEYS = [...DIGITS, ...DIGITS.map((digit) => `Shift+${digit}`)];

const hasSentence = () => state.sentence !== null;
const hasWords = () => hasSentence() && state.selection.insert === null;
const hasNode = () => edits.hasBracket() || (hasSentence() && state.selection.insert !== null);
const wasAccepted = () => hasSentence() && state.sentence.was_accepted;
const move = (key) => () => choose(select.moves(forwards())[key](state.sentence, state.selection));

function showLetters() {
  state.lettering = { first: select.firstLettered(state.sentence, state.selection), typed: 0 };
  choose(state.selection);
}

/** The keys U I O P lie as the edges move on the screen, whichever way the text runs. */
function edge(key, name, side, direction) {
  const help = `Move the bracket's ${side < 0 ? "left" : "right"} edge to the ${direction < 0 ? "left" : "right"} by a phrase`;
  const run = () => edits.moveEdge(side * forwards() < 0 ? "start" : "end", direction * forwards());
  return { keys: [key], name, help, place: "edges", when: hasNode, run };
}

export const MOVES_SHEET = [
  ["← →", "Move along the words"],
  ["Ctrl ← →", "Move from phrase to phrase"],
  ["Home End", "Go to the first or last word"],
  ["Shift", "With any of those, select on the way; or drag"],
  ["↑ ↓", "Select the bracket above or below; or click it"],
  ["1 to 0", "Give the selection that label, adding a bracket if it has none"],
  ["Shift 1 to 0", "The same for the next ten labels"],
];

export const COMMANDS = [
  { keys: ["G"], name: "Go", help: "Select by typing the letters that appear on the first and last word", place: "edits", when: hasSentence, run: showLetters },
  { keys: ["D"], name: "Doubt", help: "Select the next doubtful bracket", place: "edits", when: hasSentence, run: move("D") },
  ...Object.keys(select.moves(1)).map((key) => ({ keys: [key], when: hasSentence, run: move(key) })),
  { keys: ["B", " "], name: "Bracket", help: "Add a bracket, and let the parser label it", place: "edits", when: hasWords, run: () => edits.add() },
  { keys: ["X", "Delete", "Backspace"], name: "Remove", help: "Remove the bracket or empty element", place: "edits", when: hasNode, run: edits.remove },
  { keys: ["C"], name: "Confirm", help: "Keep the bracket through later edits", place: "edits", when: edits.hasBracket, run: edits.confirm },
  { keys: ["L"], name: "Label…", help: "Type a whole label, or rewrite an empty element", place: "edits", when: hasSentence, run: edits.typeLabel },
  { keys: ["F"], name: "Function…", help: "Add a function tag or an index", place: "edits", when: edits.hasBracket, run: () => edits.typeLabel({ extend: true }) },
  { keys: ["W"], name: "Wrap…", help: "Add a bracket just above the selected one", place: "edits", when: edits.hasBracket, run: edits.wrap },
  { keys: ["N"], name: "Empty…", help: "Put an empty element before the selection", place: "edits", when: hasSentence, run: () => edits.addEmpty(-1) },
  { keys: ["Shift+N"], help: "Put an empty element after the selection", when: hasSentence, run: () => edits.addEmpty(1) },
  edge("U", "←[", -1, -1),
  edge("I", "[→", -1, 1),
  edge("O", "←]", 1, -1),
  edge("P", "]→", 1, 1),
  { keys: ["T"], name: "Tag…", help: "Type the word's tag", place: "edits", when: hasWords, run: () => edits.typeForWord("tag", "Tag", state.sentence.tags) },
  { keys: ["M"], name: "Lemma…", help: "Type the word's lemma", place: "edits", when: hasWords, run: () => edits.typeForWord("lemma", "Lemma", state.sentence.lemmas) },
  { keys: ["/"], name: "Split…", help: "Split a token", place: "edits", when: hasWords, run: edits.split },
  { keys: ["J"], name: "Join", help: "Join the selected tokens, or this one and the next", place: "edits", when: () => hasWords() && state.selection.start + 1 < state.sentence.words.length, run: edits.join },
  { keys: ["Z", "Control+Z"], name: "Undo", help: "Undo, also an Accept or Skip", place: "edits", anywhere: true, when: canUndo, run: undo },
  { keys: ["Y", "Control+Y", "Control+Shift+Z"], name: "Redo", help: "Redo", place: "edits", when: () => state.sentence?.can_redo, run: () => edits.edit("redo") },

  { keys: ["A"], name: "Note…", help: "Add a note to the sentence", place: "steps", when: hasSentence, run: edits.typeNote },
  { keys: ["PageUp"], name: "Previous", help: "The sentence before this one in the documents", place: "steps", anywhere: true, when: () => state.sentence?.previous, run: () => open(state.sentence.previous) },
  { keys: ["PageDown"], name: "Following", help: "The sentence after it", place: "steps", anywhere: true, when: () => state.sentence?.following, run: () => open(state.sentence.following) },
  { keys: ["V"], help: "The next sentence of the list, or the next hit", anywhere: true, when: hasRows, run: () => stepThroughRows(1) },
  { keys: ["Shift+V"], help: "The one before", anywhere: true, when: hasRows, run: () => stepThroughRows(-1) },

  { keys: ["Shift+P"], name: "Parse the rest", help: "Let the parser complete a sentence begun without it", place: "verdicts", when: () => state.sentence?.can_parse && state.status.has_model, run: () => edits.edit("parse") },
  { keys: ["Shift+X"], name: "Withdraw", help: "Take an accepted tree out of training and exports", place: "verdicts", when: wasAccepted, run: () => edits.edit("withdraw") },
  { keys: ["S"], name: "Skip", help: "Put the sentence aside", place: "verdicts", when: () => isUnfinished() && !wasAccepted(), run: () => conclude("skip") },
  { keys: ["S"], name: "Keep as it was", place: "verdicts", when: () => isUnfinished() && wasAccepted(), run: () => conclude("skip") },
  { keys: ["R"], name: "Reopen", help: "Reopen a finished sentence, as any edit does", place: "verdicts", when: isFinished, run: () => edits.edit("reopen") },
  { keys: ["Enter"], name: "Accept", help: "Accept the tree, and go on", place: "verdicts", when: isUnfinished, run: () => conclude("accept") },
  { keys: ["Enter"], name: "Next sentence", place: "verdicts", when: () => !isUnfinished(), run: goOn },

  { keys: ["H"], name: "Sentences", help: "List the sentences", place: "menu", anywhere: true, run: () => toggleTab("list") },
  { keys: ["Shift+F"], name: "Search", help: "Search the trees by structure", place: "menu", anywhere: true, run: () => toggleTab("search") },
  { keys: ["Shift+G"], name: "Progress", help: "Plot how the parser has done", place: "menu", anywhere: true, run: () => toggleTab("progress") },
  { keys: ["Shift+L"], name: "Labels", help: "Edit the label set", place: "menu", run: setLabels },
  { keys: ["Shift+R"], name: "Retrain", help: "Retrain the parser now, or cancel that", place: "menu", hides: true, when: () => !state.status.training, run: control("train") },
  { keys: ["Shift+R"], name: "Cancel", place: "menu", hides: true, when: () => state.status.training, run: control("train/cancel") },
  { keys: ["E"], name: "Export", help: "Download the trees", place: "menu", run: exportTrees },
  { keys: ["?"], name: "Keys", help: "Show this sheet", place: "menu", run: () => consult("help") },
];

export const isPossible = (command) => !command.when || Boolean(command.when());
