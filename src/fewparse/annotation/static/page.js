// Starts the page. Each module that is imported for its own sake sets up its part.

import "./keyboard.js";
import "./list.js";
import "./search.js";
import "./toolbars.js";
import { byId } from "./dom.js";
import { catchUp, showNext } from "./navigation.js";
import { addTab } from "./panel.js";
import { enqueue, onConflict } from "./queue.js";
import { refreshStatus, showPlot, watchStatus } from "./status.js";

addTab("progress", { opened: showPlot });
onConflict(catchUp);
byId("sentence").focus();
// The labels come first, so that their keys work as soon as there is a sentence.
enqueue(async () => {
  await refreshStatus();
  watchStatus(() => enqueue(catchUp, { anywhere: true, quiet: true }));
  await showNext();
});
