// From key presses to commands.

import { COMMANDS, LABEL_KEYS, isPossible } from "./commands.js";
import { byId } from "./dom.js";
import { label } from "./edits.js";
import { enqueue, isBusy } from "./queue.js";
import * as select from "./selection.js";
import { state } from "./state.js";
import { choose } from "./view.js";

const GLANCE_MILLISECONDS = 250;
const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"];

function keyName(event) {
  const [, letter, digit] = event.code.match(/^(?:Key(.)|Digit(.))$/) ?? [];
  // Under a layout without Latin letters, or an input method, a key is known by its place.
  const keepsName = /^[a-z]$/i.test(event.key) || (["/", "?"].includes(event.key) && !state.lettering);
  const isDigit = digit && !keepsName;
  const name = keepsName ? event.key.toUpperCase() : (letter ?? digit ?? event.key);
  // Some layouts need Shift for the digits themselves, and most for marks.
  const hasShift = event.shiftKey && (isDigit ? event.key !== digit : /^[A-Z]/.test(name));
  return `${event.ctrlKey || event.metaKey ? "Control+" : ""}${hasShift ? "Shift+" : ""}${name}`;
}

/** While the words show letters, two of those select. Any other key ends that. Returns whether it was used up. */
function typeLetter(key) {
  const { first, typed } = state.lettering;
  const [, shift, letter] = key.match(/^(Shift\+)?([A-Z])$/) ?? [];
  const word = letter && first + select.LETTERS.indexOf(shift ? letter : letter.toLowerCase());
  if (word >= state.sentence.words.length) return true;
  state.lettering = letter && !typed ? { first, typed: 1 } : null;
  if (!letter) choose(state.selection);
  else choose(typed ? select.over(state.sentence, select.words(state.selection.anchor, word)) : select.words(word));
  return Boolean(letter);
}

function press(key, commands) {
  if (state.lettering && typeLetter(key)) return;
  const name = state.status.labels[LABEL_KEYS.indexOf(key)];
  return name ? state.sentence && label(name) : commands.find(isPossible)?.run();
}

document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]") || event.altKey || MODIFIERS.includes(event.key)) return;
  const key = keyName(event);
  if (key === "Escape" && !event.isComposing) byId("sentence").focus();
  if (event.target.matches("input, select") || (event.target.matches("button") && ["Enter", " "].includes(key))) return;
  const commands = COMMANDS.filter(({ keys }) => keys.includes(key));
  const typed = event.ctrlKey || event.metaKey ? null : event.key;
  const mayBeText = (isBusy() || state.lettering) && typed !== null && !/^(Tab|F\d+)$/.test(typed);
  if (!commands.length && !LABEL_KEYS.includes(key) && !mayBeText) return;
  event.preventDefault();
  // A key that bounces or is held down must not accept sentences that nobody has seen.
  const isHasty = commands[0]?.place === "verdicts" && !state.lettering && (event.repeat || performance.now() < state.shownAt + GLANCE_MILLISECONDS);
  enqueue(() => press(key, isHasty ? [] : commands), { typed, anywhere: commands[0]?.anywhere });
});
