// Commands run one after another, so that typing ahead of a slow save loses nothing.

import { byId, element, say, showDialog } from "./dom.js";
import { state } from "./state.js";

let pending = [];
let isRunning = false;
let recover = async () => {};

export const isBusy = () => isRunning;

/** `action` shows the stored state again, after an edit from an outdated tab. */
export function onConflict(action) {
  recover = action;
}

/**
 * `typed` is the key as text, in case that a question comes up before its turn. A command is dropped
 * if one before it fails, or moves on to another sentence and it is not meant `anywhere`.
 */
export function enqueue(run, { typed = null, anywhere = false, quiet = false } = {}) {
  pending.push({ run, typed, anywhere, quiet, meantFor: state.sentence?.id });
  if (!isRunning) work();
}

async function work() {
  byId("sentence").ariaBusy = isRunning = true;
  while (pending.length) {
    const { run, anywhere, quiet, meantFor } = pending.shift();
    if (!anywhere && meantFor !== state.sentence?.id) continue;
    try {
      if (!quiet) say("");
      await run();
    } catch (error) {
      pending = [];
      say(error.message + (error.isConflict ? " This is its current state." : ""));
      if (error.isConflict) await recover().catch(() => {});
    }
  }
  byId("sentence").ariaBusy = isRunning = false;
}

/** Resolve to the user's answer, or to null. Keys that were typed ahead are the start of it. */
export async function ask(question, value = "", { choices = [], selected = true } = {}) {
  while (pending.length) {
    const { typed } = pending.shift();
    if (typed === "Enter") return value.trim();
    if (typed === "Escape") return null;
    if (typed === "Backspace") value = selected ? "" : [...value].slice(0, -1).join("");
    else if ([...(typed ?? "")].length === 1) value = (selected ? "" : value) + typed;
    else if (typed !== "End") continue;
    selected = false;
  }
  byId("question").textContent = question;
  byId("choices").replaceChildren(...choices.map((choice) => element("option", { value: choice })));
  const answer = byId("answer");
  answer.value = value;
  const closed = showDialog("ask");
  answer.setSelectionRange(selected ? 0 : value.length, value.length);
  return (await closed) ? answer.value.trim() : null;
}

/** Open any other dialog. Keys that were typed ahead were not meant for what follows it. */
export function consult(id) {
  pending = [];
  return showDialog(id);
}
