// The project as a whole: its counts, its parser, and whether the server is still there.

import { byId, counted, figure } from "./dom.js";
import { drawPlot } from "./plot.js";
import { keepTo, request } from "./server.js";
import { changes, state } from "./state.js";

const POLL_MILLISECONDS = 2000;

export const sentencesLeft = ({ counts } = state.status) => counts.new + counts.begun;
const acceptedTrees = ({ counts } = state.status) => counts.accepted + counts.correcting;

function describeParser(status) {
  const parser = status.has_model ? (status.trained_on ? `Parser from ${counted(status.trained_on, "tree")}.` : status.is_built_in ? "The built-in parser." : "Your starting parser.") : "";
  if (status.training) {
    const { job, stage, done, total } = status.training;
    return `${parser} ${job}: ${stage}${total ? ` (${figure(done)} of ${figure(total)})` : ""}…`;
  }
  if (status.problem) return `${parser} ${status.problem}`;
  if (parser) return parser;
  return acceptedTrees() < status.first_training ? `A parser is trained after ${status.first_training} trees.` : "There is no parser yet.";
}

function showParser(text, isProblem) {
  Object.assign(byId("model"), { textContent: text.trim(), title: text.trim(), className: isProblem ? "problem" : "" });
}

/** A failure shows in the header, and is never blamed on the edit before it. */
export async function refreshStatus() {
  const before = JSON.stringify(state.status);
  try {
    state.status = await request("status");
    keepTo(state.status.project);
    showStatus(state.status);
  } catch (error) {
    state.status = { ...state.status, training: null, isCutOff: true };
    showParser(error.message, true);
  }
  if (JSON.stringify(state.status) !== before) changes.dispatchEvent(new Event("status"));
}

function showStatus(status) {
  document.title = `${status.name}: fewparse`;
  byId("name").textContent = status.name;
  byId("counts").textContent = `${figure(acceptedTrees())} accepted, ${figure(status.counts.skipped)} skipped, ${figure(sentencesLeft())} left.`;
  showParser(describeParser(status), status.problem && !status.training);
}

/** Ask again and again, and call `outdated` when the sentence on the screen may be. */
export function watchStatus(outdated) {
  let seen = state.status;
  setInterval(async () => {
    await refreshStatus();
    const { isCutOff, has_model } = state.status;
    const hasNews = seen.isCutOff || (has_model && seen.has_model === false) || (!state.sentence && sentencesLeft());
    if (hasNews && !isCutOff) outdated();
    seen = state.status;
  }, POLL_MILLISECONDS);
}

export const showPlot = () => drawPlot(byId("plot"), byId("progress-note"), state.status.scores);
changes.addEventListener("status", showPlot);
