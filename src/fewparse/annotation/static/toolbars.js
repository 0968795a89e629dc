// The buttons and the sheet of keys, both made from the commands.

import { COMMANDS, LABEL_KEYS, MOVES_SHEET, isPossible } from "./commands.js";
import { byId, element } from "./dom.js";
import { label } from "./edits.js";
import { enqueue } from "./queue.js";
import { changes, state } from "./state.js";

const SHORT_NAMES = { "Shift+": "⇧", PageUp: "PgUp", PageDown: "PgDn" };

function button(name, key, run, { anywhere, ...properties } = {}) {
  const onclick = (event) => {
    byId("sentence").focus();
    if (event.detail < 2 || !event.target.closest("#verdicts")) enqueue(run, { anywhere });
  };
  const short = key.replace(/Shift\+|Page\w+/, (long) => SHORT_NAMES[long]);
  return element("button", { onclick, ...properties }, name, element("kbd", {}, short));
}

const buttons = new Map();
for (const command of COMMANDS.filter(({ place }) => place)) {
  const { name, keys, help = "", place, anywhere } = command;
  const properties = { title: help, className: keys[0] === "Enter" ? "primary" : "", anywhere };
  buttons.set(command, byId(place).appendChild(button(name, keys[0], () => isPossible(command) && command.run(), properties)));
}

const sheet = [...MOVES_SHEET, ...COMMANDS.filter(({ help }) => help).map(({ keys, help }) => [keys[0].replace("+", " "), help])];
byId("shortcuts").append(...sheet.map(([key, help]) => element("p", {}, element("b", {}, key), element("span", {}, help))));

function enableButtons() {
  for (const [command, made] of buttons) {
    made.disabled = !isPossible(command);
    made.hidden = made.disabled && (command.hides || command.place === "verdicts");
  }
}

let shownLabels = "";
function showLabels() {
  const labels = state.status.labels.slice(0, LABEL_KEYS.length);
  if (labels.join(" ") === shownLabels) return;
  shownLabels = labels.join(" ");
  byId("labels").replaceChildren(...labels.map((name, index) => button(name, LABEL_KEYS[index], () => state.sentence && label(name))));
}

changes.addEventListener("selection", enableButtons);
changes.addEventListener("status", enableButtons);
changes.addEventListener("status", showLabels);
