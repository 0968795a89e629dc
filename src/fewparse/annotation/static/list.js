// The list of all sentences, a stretch at a time.

import { directionOf } from "./brackets.js";
import { byId, element, figure, refill } from "./dom.js";
import { open } from "./navigation.js";
import { addTab, isShown, makeRow, reporting } from "./panel.js";
import { request } from "./server.js";
import { changes, state } from "./state.js";
import { STATES } from "./view.js";

const box = byId("rows");
/** The number from which the list is shown, and the stretch that the server last gave. */
let [start, stretch, latest] = [null, null, 0];

async function load() {
  const [asked, text] = [++latest, byId("text").value.trim()];
  const query = new URLSearchParams({ state: byId("filter").value, text: text.startsWith("#") ? "" : text, start });
  const answer = await request(`sentences?${query}`);
  if (asked !== latest) return;
  stretch = answer;
  refill(box, stretch.rows.length ? stretch.rows.map(drawRow) : [element("p", { className: "hint" }, whyEmpty())]);
  byId("earlier").disabled = stretch.earlier === null;
  byId("later").disabled = stretch.later === null;
}

const whyEmpty = () =>
  byId("filter").value === "disputed" ? "The parser objects to no tree. Each retraining looks again." : "No sentence is like that.";

function drawRow({ id, number, status, text, note, objection }) {
  return makeRow(
    { title: text, ariaCurrent: id === state.sentence?.id ? "true" : null },
    () => open(id),
    element("span", { className: "number" }, figure(number)),
    element("span", { className: "text", dir: directionOf(text) }, text),
    status !== "new" && element("span", { className: `state ${status}` }, STATES[status]),
    (objection || note) && element("small", { dir: "auto" }, objection || note),
  );
}

async function goTo(number, top = 0) {
  start = number;
  await load();
  box.scrollTop = top;
}

/** `#120` goes to that sentence. */
const filter = () => goTo(Number(byId("text").value.match(/^\s*#(\d{1,9})\s*$/)?.[1] ?? 0));

async function turn(step) {
  const number = step > 0 ? stretch.later : stretch.earlier;
  if (number !== null) await goTo(number, step > 0 ? 0 : box.scrollHeight);
}

addTab("list", { opened: () => (start === null ? goTo(Math.max(0, (state.sentence?.number ?? 0) - 5)) : load()), more: turn });
byId("text").oninput = byId("filter").onchange = reporting(filter);
byId("list-form").onsubmit = reporting(async () => {
  await filter();
  box.querySelector(".row")?.click();
});
byId("earlier").onclick = reporting(() => turn(-1));
byId("later").onclick = reporting(() => turn(1));

let listed = "";
for (const name of ["sentence", "status"]) {
  changes.addEventListener(name, () => {
    const { sentence, status } = state;
    const now = JSON.stringify([sentence?.id, sentence?.words, sentence?.note, status.counts, status.trained_on]);
    if (isShown("list") && start !== null && now !== listed && !status.isCutOff) load().catch(() => {});
    listed = now;
  });
}
