// What concerns the whole project: its labels, the order of work, training and export.

import { byId, element } from "./dom.js";
import { ask, consult, enqueue } from "./queue.js";
import { change, request, send } from "./server.js";
import { changes, state } from "./state.js";
import { refreshStatus } from "./status.js";

export async function exportTrees() {
  const option = (name) => element("option", { value: name }, name === "whole" ? "whole trees, as they came" : name);
  if (!byId("format").length) byId("format").append(...state.status.formats.map(option));
  if (!(await consult("export"))) return;
  const response = await send(`export?to=${byId("format").value}&unfinished=${byId("unfinished").checked}`);
  const download = response.headers.get("Content-Disposition").split('"')[1];
  element("a", { href: URL.createObjectURL(await response.blob()), download }).click();
}

export async function setLabels() {
  const before = state.status.labels;
  const question = "Your labels, with spaces between them, in the order of their keys. Leave it empty for the most frequent first.";
  const answer = await ask(question, before.join(" "), { selected: false });
  if (answer !== null) await change("labels", { before, labels: answer.split(/[\s,]+/).filter(Boolean) });
  await refreshStatus();
}

export const control = (what) => () => request(what, {}).then(refreshStatus);

byId("order").onchange = ({ target: { value } }) => {
  byId("sentence").focus();
  enqueue(() => change("order", { order: value }).then(refreshStatus), { anywhere: true });
};
changes.addEventListener("status", () => {
  if (document.activeElement !== byId("order")) byId("order").value = state.status.order;
});
