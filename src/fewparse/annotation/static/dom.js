// Elements are only ever built from text, never from markup, so users' words stay words.

export const byId = (id) => document.getElementById(id);

export function element(tag, { dataset = {}, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.dataset, dataset);
  made.append(...children.filter(Boolean));
  return made;
}

/** Replace what is in a scrolling box, and keep the place. */
export function refill(box, children) {
  const top = box.scrollTop;
  box.replaceChildren(...children);
  box.scrollTop = top;
}

export function say(text) {
  byId("message").textContent = text;
  byId("message").hidden = !text;
}

/** Open a dialog, and resolve to whether it was confirmed. */
export function showDialog(id) {
  const dialog = byId(id);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "ok"), { once: true });
  });
}

export const figure = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
