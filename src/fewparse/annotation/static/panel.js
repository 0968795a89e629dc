// The panel beside the sentence, which shows one of its tabs or is closed.

import { byId, element, say } from "./dom.js";
import { enqueue } from "./queue.js";

const tabs = new Map();
let shown = null;

/** `opened` fills the tab. `more` gets further rows in a direction, when stepping runs out of them. */
export function addTab(id, { opened = () => {}, more = () => {} }) {
  tabs.set(id, { opened, more });
}

export const isShown = (id) => shown === id;

export async function toggleTab(id) {
  shown = shown === id ? null : id;
  byId("panel").hidden = shown === null;
  for (const other of tabs.keys()) byId(other).hidden = other !== shown;
  (byId(shown)?.querySelector("input") ?? byId("sentence")).focus();
  await tabs.get(shown)?.opened();
}

function markRow(row) {
  for (const other of row.parentElement.querySelectorAll("[aria-current]")) other.ariaCurrent = null;
  row.ariaCurrent = "true";
  row.scrollIntoView({ block: "nearest" });
}

export const hasRows = () => Boolean(byId(shown)?.querySelector(".row"));

/** Go to the next or the previous row. */
export async function stepThroughRows(step) {
  const neighbour = () => {
    const rows = [...byId(shown).querySelectorAll(".row")];
    const at = rows.findIndex((row) => row.ariaCurrent);
    return at < 0 ? rows.at(step > 0 ? 0 : -1) : rows[at + step];
  };
  if (!neighbour()) await tabs.get(shown).more(step);
  await neighbour()?.go();
}

/** A row whose `go` calls `open`, which shows its sentence. */
export function makeRow(properties, open, ...children) {
  const row = element("button", { className: "row", ...properties }, ...children);
  row.go = () => {
    markRow(row);
    byId("sentence").focus();
    return open();
  };
  row.onclick = () => enqueue(row.go, { anywhere: true });
  return row;
}

/** For what the panel asks of the server by itself, beside the queue of edits. */
export const reporting = (action) => (event) => {
  if (event.type === "submit") event.preventDefault();
  return action().catch((error) => say(error.message));
};
