// The page: its state, its commands, and the keys and buttons that give them.

import { drawSentence, markSelection } from "./brackets.js";
import { ask, byId, element, showDialog } from "./dom.js";
import { drawPlot } from "./plot.js";
import * as select from "./selection.js";

const LABEL_KEYS = [..."1234567890"];
const POLL_MILLISECONDS = 3000;
const GLANCE_MILLISECONDS = 250;
const UNREACHABLE = "The server does not answer, so that was not saved. All earlier edits are.";

let status = { labels: [], scores: [] };
let sentence = null;
let selection = select.words(0);
let queue = Promise.resolve();
let waiting = 0;
let interruptions = 0;
let shownAt = -Infinity;

const view = byId("sentence");
const isOpen = () => sentence?.status === "open";
const hasBracket = () => isOpen() && selection.bracket !== null;
const selectedWords = () => sentence.words.slice(selection.start, selection.end);

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body === undefined ? {} : post).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return path.startsWith("export") ? response : response.json();
  const { error = "the server refused that" } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(`Not done: ${error}.`), { isConflict: response.status === 409 });
}

/**
 * Run commands in order, so that fast typing loses nothing. Those behind one that fails, opens a
 * dialog or moves on to another sentence are dropped, since they were meant for something else.
 */
function enqueue(command) {
  const [interruptionsBefore, meantFor] = [interruptions, sentence?.id];
  view.ariaBusy = ++waiting > 0;
  queue = queue.then(async () => {
    try {
      if (interruptions === interruptionsBefore && sentence?.id === meantFor) {
        say("");
        await command();
      }
    } catch (error) {
      interruptions++;
      say(error.message + (error.isConflict ? " This is its current state." : ""));
      if (error.isConflict) await catchUp().catch(() => {});
    }
    view.ariaBusy = --waiting > 0;
  });
}

async function catchUp() {
  await refreshStatus();
  if (sentence) show(await request(`sentences/${sentence.id}`));
}

function say(text) {
  byId("message").textContent = text;
  byId("message").hidden = !text;
}

function show(shown, chosen = select.words(0)) {
  sentence = shown;
  if (sentence) drawSentence(view, sentence);
  else view.replaceChildren(element("p", {}, "No sentences are left. Add more with --text, or export your trees."));
  choose(chosen);
}

function choose(chosen) {
  selection = chosen;
  markSelection(view, selection);
  const label = sentence && selection.bracket !== null && (sentence.spans[selection.bracket].label || "bracket");
  const state = sentence && !isOpen() ? `This sentence is ${sentence.status}. ` : "";
  byId("selection").textContent = sentence ? `${state}${label ? `${label}: ` : ""}${selectedWords().join(" ")}` : "";
  for (const button of document.querySelectorAll("button[data-command]")) {
    const command = COMMANDS[button.dataset.command];
    button.disabled = !(command.when?.() ?? true);
    if (command.place === "verdicts") button.hidden = button.disabled;
  }
}

function move(how, ...details) {
  choose(how(sentence, selection, ...details));
  view.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
}

const send = (action, fields) => request(`sentences/${sentence.id}`, { revision: sentence.revision, action, ...fields });

async function edit(action, text = "", { start, end } = selection) {
  const changed = await send(action, { start, end, index: selection.bracket ?? 0, text });
  const depth = Math.max(0, select.chainOver(sentence, selection).indexOf(selection.bracket));
  const selectsBracket = action === "add" || (selection.bracket !== null && action !== "remove");
  const after = action === "respell" ? { start, end: start + 1 } : selection;
  show(changed, select.again(changed, after, selectsBracket ? (action === "add" ? 0 : depth) : null));
  if (text && !status.labels.includes(text)) await refreshStatus();
}

/** Label the selected bracket, or the one over the selected words, or else make one. */
function label(text) {
  const over = select.chainOver(sentence, selection);
  if (selection.bracket === null && over.length) choose(select.bracket(sentence, over[0]));
  return edit(selection.bracket === null ? "add" : "label", text);
}

async function askThen(act, ...question) {
  interruptions++;
  const answer = await ask(...question);
  if (answer !== null) await act(answer);
}

function join() {
  const end = Math.max(selection.end, selection.start + 2);
  return edit("respell", sentence.words.slice(selection.start, end).join(""), { start: selection.start, end });
}

async function showNext() {
  show(await request("next", {}));
  scrollTo(0, 0);
  await refreshStatus();
}

async function parseIfUntouched() {
  if (!isOpen() || sentence.can_undo || sentence.was_accepted) return;
  await showNext();
  shownAt = performance.now();
}

async function conclude(action) {
  const bare = sentence.spans.findIndex((span) => !span.label);
  if (action === "accept" && bare >= 0 && sentence.spans.some((span) => span.label)) choose(select.bracket(sentence, bare));
  show(await send(action));
  await showNext();
  shownAt = performance.now();
}

async function showHistory() {
  interruptions++;
  const list = byId("finished");
  const more = async () => {
    const entries = await request(`history/${list.children.length}`);
    byId("more").hidden = list.children.length + entries.length >= status.accepted + status.skipped;
    for (const { id, status, text } of entries) {
      const onclick = () => {
        byId("history").close();
        enqueue(async () => show(await request(`sentences/${id}`)));
      };
      list.append(element("button", { className: status, title: status, dir: "auto", onclick }, text));
    }
  };
  list.replaceChildren();
  byId("more").onclick = more;
  await more();
  await showDialog("history");
}

async function exportTrees() {
  interruptions++;
  if (!byId("format").length) byId("format").append(...status.formats.map((name) => element("option", {}, name)));
  if (!(await showDialog("export"))) return;
  const response = await request(`export?to=${byId("format").value}&unfinished=${byId("unfinished").checked}`);
  const download = response.headers.get("Content-Disposition").split('"')[1];
  element("a", { href: URL.createObjectURL(await response.blob()), download }).click();
}

async function setLabels() {
  interruptions++;
  const before = status.labels;
  const answer = await ask("Your labels, with spaces between them. The first ten get the keys 1 to 0.", before.join(" "), [], { selected: false });
  if (answer !== null) await request("labels", { before, labels: answer.split(/[\s,]+/).filter(Boolean) });
  await refreshStatus();
}

const forwards = () => (view.dir === "rtl" ? -1 : 1);
const always = () => sentence !== null;
const COMMANDS = {
  left: { keys: ["ArrowLeft"], sheet: ["← →", "Move along the words"], when: always, run: () => move(select.sideways, -forwards(), false) },
  right: { keys: ["ArrowRight"], when: always, run: () => move(select.sideways, forwards(), false) },
  moreLeft: { keys: ["Shift+ArrowLeft"], sheet: ["Shift ← →", "Select several words; or drag, or Shift-click"], when: always, run: () => move(select.sideways, -forwards(), true) },
  moreRight: { keys: ["Shift+ArrowRight"], when: always, run: () => move(select.sideways, forwards(), true) },
  up: { keys: ["ArrowUp"], sheet: ["↑ ↓", "Select the bracket above or below; or click it"], when: always, run: () => move(select.up) },
  down: { keys: ["ArrowDown"], when: always, run: () => move(select.down) },
  first: { keys: ["Home"], sheet: ["Home End", "Go to the first or last word"], when: always, run: () => move(() => select.words(0)) },
  last: { keys: ["End"], when: always, run: () => move(() => select.words(sentence.words.length - 1)) },
  digits: { keys: [], sheet: ["1 to 0", "Give the selection that label, adding a bracket if it has none"] },
  add: { keys: ["B", " "], name: "Bracket", help: "Add a bracket, and let the parser label it", place: "edits", when: isOpen, run: () => edit("add") },
  remove: { keys: ["X", "Delete", "Backspace"], name: "Remove", help: "Remove the bracket", place: "edits", when: hasBracket, run: () => edit("remove") },
  confirm: { keys: ["C"], name: "Confirm", help: "Keep the bracket through later edits", place: "edits", when: hasBracket, run: () => edit("confirm") },
  doubtful: { keys: ["D"], name: "Next doubt", help: "Select the next doubtful bracket", place: "edits", when: isOpen, run: () => move(select.nextDoubtful) },
  label: { keys: ["L"], name: "Label…", help: "Type a label, which may be new", place: "edits", when: isOpen, run: () => askThen(label, "Label", "", status.labels) },
  wrap: { keys: ["W"], name: "Wrap…", help: "Add a bracket over one with the same words", place: "edits", when: hasBracket, run: () => askThen((text) => edit("add", text), "Label of the outer bracket", "", status.labels) },
  tag: { keys: ["T"], name: "Tag…", help: "Type the word's tag", place: "edits", when: isOpen, run: () => askThen((text) => edit("tag", text), `Tag of ${selectedWords()[0]}`, sentence.tags?.[selection.start] ?? "") },
  split: { keys: ["/"], name: "Split…", help: "Split a token", place: "edits", when: isOpen, run: () => askThen((text) => edit("respell", text.replaceAll("\u3000", " ")), "Type a space at each split", selectedWords().join(" "), [], { selected: false }) },
  join: { keys: ["J"], name: "Join", help: "Join the selected tokens, or this one and the next", place: "edits", when: () => isOpen() && selection.start + 1 < sentence.words.length, run: join },
  undo: { keys: ["Z", "Control+Z"], name: "Undo", help: "Undo", place: "edits", when: () => sentence?.can_undo ?? false, run: () => edit("undo") },
  redo: { keys: ["Y", "Control+Y", "Control+Shift+Z"], name: "Redo", help: "Redo", place: "edits", when: () => sentence?.can_redo ?? false, run: () => edit("redo") },
  skip: { keys: ["S"], name: "Skip", help: "Put the sentence aside", place: "verdicts", when: () => isOpen() && !sentence.was_accepted, run: () => conclude("skip") },
  revert: { keys: ["S"], name: "Keep as it was", place: "verdicts", when: () => isOpen() && sentence.was_accepted, run: () => conclude("skip") },
  accept: { keys: ["Enter"], name: "Accept", help: "Accept the tree, and go on", place: "verdicts", when: isOpen, run: () => conclude("accept") },
  reopen: { keys: ["R"], name: "Reopen", help: "Reopen a sentence from the history", place: "verdicts", when: () => always() && !isOpen(), run: async () => show(await send("reopen")) },
  next: { keys: ["Enter"], name: "Next sentence", place: "verdicts", when: () => !isOpen(), run: showNext },
  history: { keys: ["H"], name: "History", help: "List the accepted and skipped sentences", place: "menu", run: showHistory },
  labels: { keys: ["Shift+L"], name: "Labels", help: "Edit the label set", place: "menu", run: setLabels },
  train: { keys: ["Shift+R"], name: "Retrain", help: "Retrain the parser now", place: "menu", when: () => status.accepted > 0 && !status.training, run: () => request("train", {}).then(refreshStatus) },
  export: { keys: ["E"], name: "Export", help: "Download the trees", place: "menu", run: exportTrees },
  help: { keys: ["?"], name: "Shortcuts", help: "Show this sheet", place: "menu", run: () => showDialog("help") },
};

function button(name, key, onPress, properties = {}) {
  const onclick = (event) => {
    view.focus({ preventScroll: true });
    if (event.detail < 2 || !event.target.closest("#verdicts")) enqueue(onPress);
  };
  return element("button", { onclick, ...properties }, name, key && element("kbd", {}, key));
}

function describeModel() {
  if (status.training_error) return `Training failed: ${status.training_error}`;
  const trees = status.trained_on ? `Parser from ${status.trained_on} trees.` : "Your starting parser.";
  const now = status.has_model ? trees : `A parser is trained after ${status.first_training} trees.`;
  return status.training ? `${status.has_model ? trees : ""} Training…` : now;
}

async function refreshStatus() {
  const before = status;
  status = await request("status");
  if (JSON.stringify(before) === JSON.stringify(status)) return;
  document.title = `${status.name}: fewparse`;
  byId("name").textContent = status.name;
  byId("counts").textContent = `${status.accepted} accepted, ${status.skipped} skipped, ${status.left.toLocaleString("en")} left.`;
  byId("model").textContent = describeModel();
  if (before.labels.join(" ") !== status.labels.join(" ")) {
    const labelled = (name, index) => button(name, LABEL_KEYS[index], () => isOpen() && label(name));
    byId("labels").replaceChildren(...status.labels.map(labelled));
  }
  drawPlot(byId("plot"), byId("progress-note"), status.scores);
  choose(selection);
  if (status.has_model && before.has_model === false) enqueue(parseIfUntouched);
}

function keyName(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  // Under a layout without Latin letters, a key is known by its place.
  const letter = /^\p{L}$/u.test(event.key) && !isLetter && event.code.match(/^Key(.)$/)?.[1];
  const hasShift = event.shiftKey && (isLetter || letter || event.key.length > 1);
  const key = event.code.match(/^Digit(\d)$/)?.[1] && !"/?".includes(event.key) ? event.code.at(-1) : event.key;
  return `${event.ctrlKey || event.metaKey ? "Control+" : ""}${hasShift ? "Shift+" : ""}${letter || (isLetter ? key.toUpperCase() : key)}`;
}

document.addEventListener("keydown", (event) => {
  const key = keyName(event);
  const pressesButton = event.target.matches("button") && ["Enter", " "].includes(key);
  if (document.querySelector("dialog[open]") || event.altKey || pressesButton) return;
  const commands = Object.values(COMMANDS).filter(({ keys }) => keys.includes(key));
  const name = status.labels[LABEL_KEYS.indexOf(key)];
  if (!commands.length && !name) return;
  event.preventDefault();
  // A key that bounces or is held down must not accept sentences that nobody has seen.
  if (commands[0]?.place === "verdicts" && (event.repeat || performance.now() < shownAt + GLANCE_MILLISECONDS)) return;
  enqueue(() => (name ? isOpen() && label(name) : commands.find(({ when }) => when?.() ?? true)?.run()));
});

view.addEventListener("pointerdown", (event) => {
  const { word, bracket } = event.target.closest("[data-word], [data-bracket]")?.dataset ?? {};
  if (bracket) choose(select.bracket(sentence, Number(bracket)));
  if (word) choose(select.words(event.shiftKey ? selection.anchor : Number(word), Number(word)));
  event.target.releasePointerCapture(event.pointerId);
});
view.addEventListener("pointerover", (event) => {
  const word = event.target.closest("[data-word]")?.dataset.word;
  if (word && event.buttons === 1 && selection.bracket === null) choose(select.words(selection.anchor, Number(word)));
});
addEventListener("resize", () => {
  show(sentence, selection);
  drawPlot(byId("plot"), byId("progress-note"), status.scores);
});

for (const [id, command] of Object.entries(COMMANDS)) {
  const key = command.keys[0]?.replace("+", " ");
  const row = command.sheet ?? (command.help && [key, command.help]);
  if (row) byId("shortcuts").append(element("tr", {}, ...row.map((cell) => element("td", {}, cell))));
  if (!command.place) continue;
  const properties = { title: command.help ?? "", className: key === "Enter" ? "primary" : "" };
  const made = button(command.name, key, () => (command.when?.() ?? true) && command.run(), properties);
  made.dataset.command = id;
  byId(command.place).append(made);
}

view.focus();
// The labels come first, so that their keys work as soon as there is a sentence.
enqueue(() => refreshStatus().then(showNext));
setInterval(() => refreshStatus().catch(() => {}), POLL_MILLISECONDS);
