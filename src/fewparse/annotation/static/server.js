// Requests to the server, and what to tell the user when they fail.

const NO_ANSWER = "The server does not answer. Everything that you see is saved.";
const EDIT_WITHOUT_ANSWER = "The server does not answer, so that edit may not be saved. All earlier ones are.";

let project = "";

/** From now on, a server that has another project refuses this tab. */
export function keepTo(identity) {
  project = identity;
}

export async function send(path, body, { isEdit = false } = {}) {
  const headers = { "Content-Type": "application/json", "Fewparse-Project": project };
  const options = body === undefined ? { headers } : { headers, method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw Object.assign(new Error(isEdit ? EDIT_WITHOUT_ANSWER : NO_ANSWER), { isCutOff: true });
  });
  if (response.ok) return response;
  const { error = "the server refused that" } = await response.json().catch(() => ({}));
  if (response.status === 410) throw Object.assign(new Error(error), { isCutOff: true });
  throw Object.assign(new Error(`Not done: ${error}.`), { isConflict: response.status === 409 });
}

export const request = async (...details) => (await send(...details)).json();
export const change = (path, body) => request(path, body, { isEdit: true });
