// Searching the accepted trees by structure, and relabelling all that is found.

import { directionOf } from "./brackets.js";
import { byId, counted, element, figure, say } from "./dom.js";
import { catchUp, open } from "./navigation.js";
import { addTab, makeRow, reporting } from "./panel.js";
import { ask, consult, enqueue } from "./queue.js";
import * as select from "./selection.js";
import { change, request } from "./server.js";
import { changes, state } from "./state.js";

/** The latest search: its pattern, and the sentence from which hits have yet to be listed. */
let current = null;

function drawHit(hit) {
  const where = (sentence) => (sentence.inserts[hit.insert] ? select.insert(sentence, hit.insert) : select.over(sentence, hit, hit.depth));
  return makeRow(
    { title: hit.words },
    () => open(hit.id, where),
    element("span", { className: "number" }, figure(hit.number)),
    element("b", {}, hit.label),
    element("span", { className: "text", dir: directionOf(hit.words + hit.after) }, element("mark", {}, hit.words), ` ${hit.after}`),
  );
}

/** The server looks for a moment at a time, so that the first hits show at once. */
async function listMore(search = current) {
  for (let found = 0; search === current && search.start !== null && !found; ) {
    const { start } = search;
    const { hits, later } = await request("search", { pattern: search.pattern, start, listed: true });
    if (search !== current || search.start !== start) return;
    [search.start, found] = [later, hits.length];
    byId("hits").append(...hits.map(drawHit));
    byId("more-hits").hidden = later === null;
  }
}

async function count(search) {
  let [start, nodes] = [search.start, byId("hits").children.length];
  while (search === current) {
    byId("found").textContent = `${counted(nodes, "node")}${start === null ? "." : " so far…"}`;
    byId("relabel").disabled = !nodes;
    if (start === null) return;
    const answer = await request("search", { pattern: search.pattern, start, listed: false });
    [start, nodes] = [answer.later, nodes + answer.nodes];
  }
}

async function search() {
  const started = (current = { pattern: byId("pattern").value, start: 0 });
  say("");
  byId("hits").replaceChildren();
  byId("found").textContent = "Searching…";
  byId("relabel").disabled = byId("more-hits").hidden = true;
  try {
    await listMore(started);
  } catch (error) {
    byId("found").textContent = error.message;
    return;
  }
  if (byId("hits").children.length && document.activeElement === byId("pattern")) byId("hits").firstChild.click();
  await count(started);
}

async function relabel() {
  const { pattern } = current;
  const label = await ask("The new label. A category alone keeps the function tags, and an index always stays.", "", { choices: state.status.whole_labels });
  if (!label) return;
  say("Looking through the trees…");
  const preview = await request("relabel/preview", { pattern, label });
  say("");
  const left = preview.left_out ? ` ${counted(preview.left_out, "hit")} in words or half-corrected trees stay as they are.` : "";
  byId("preview-note").textContent = `This changes ${counted(preview.nodes, "node")} in ${counted(preview.trees, "tree")}.${left}`;
  const row = (cells) => element("tr", {}, ...cells.map((cell) => element("td", { dir: "auto" }, cell)));
  byId("preview-rows").replaceChildren(...preview.kinds.map((kind) => row([figure(kind.count), `${kind.old} → ${kind.new}`, kind.example])));
  byId("preview-ok").disabled = !preview.nodes;
  if (!(await consult("preview"))) return;
  await change("relabel", { pattern, label, version: preview.version });
  await afterRelabelling(`Relabelled ${counted(preview.nodes, "node")}.`);
}

async function undoRelabelling() {
  await afterRelabelling(`Restored ${counted(await change("relabel/undo", {}), "tree")}.`);
}

async function afterRelabelling(message) {
  current = null;
  byId("hits").replaceChildren();
  byId("found").textContent = message;
  byId("relabel").disabled = byId("more-hits").hidden = true;
  await catchUp();
}

addTab("search", { more: (step) => step > 0 && listMore() });
byId("search-form").onsubmit = reporting(search);
byId("more-hits").onclick = reporting(listMore);
byId("relabel").onclick = () => enqueue(relabel, { anywhere: true });
byId("unrelabel").onclick = () => enqueue(undoRelabelling, { anywhere: true });
changes.addEventListener("status", () => {
  byId("unrelabel").hidden = !state.status.can_undo_relabelling;
});
