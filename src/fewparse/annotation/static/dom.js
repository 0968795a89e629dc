// Elements are only ever built from text, never from markup, so users' words stay words.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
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

/** Resolve to what the user typed, or to null. */
export async function ask(question, value = "", choices = [], { selected = true } = {}) {
  byId("question").textContent = question;
  byId("choices").replaceChildren(...choices.map((choice) => element("option", { value: choice })));
  const answer = byId("answer");
  answer.value = value;
  const closed = showDialog("ask");
  answer.setSelectionRange(selected ? 0 : value.length, value.length);
  return (await closed) ? answer.value.trim() : null;
}
