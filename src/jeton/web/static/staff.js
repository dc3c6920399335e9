// What the staff's pages share: calls to the server, alerts, and drafts of what is not saved yet.

const { prefix, xsrf, lab } = document.body.dataset;

export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function call(method, action, body) {
  // The cookie is newer than the page if the server was started again and opened in another tab.
  const token = document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? xsrf;
  let response, text;
  try {
    response = await fetch(`${prefix}/marking/${encodeURIComponent(lab)}/${action}`, {
      method,
      headers: { "Content-Type": "application/json", "X-XSRFToken": token },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(70_000),
    });
    text = await response.text();
  } catch {
    throw new Failure(0, "The server does not answer. Is it still running?");
  }
  if (!response.ok) throw new Failure(response.status, text);
  return JSON.parse(text);
}

// One alert for each `name`, with at most one button. Backticks mark code.
export function warn(name, text, label, action) {
  calm(name);
  const alert = Object.assign(document.createElement("div"), { role: "alert" });
  const words = document.createElement("span");
  alert.dataset.name = name;
  text.split("`").forEach((part, n) => {
    words.append(n % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part);
  });
  alert.append(words);
  if (label) alert.append(Object.assign(document.createElement("button"), { textContent: label, onclick: action }));
  document.getElementById("alerts").append(alert);
}

export function calm(name) {
  for (const alert of document.querySelectorAll("#alerts > *")) {
    if (name === undefined || alert.dataset.name === name) alert.remove();
  }
}

export const boxes = (form) => [...form.querySelectorAll("[name=items]")];

// Numbers go to the server as typed. It alone reads them.
export function read(form) {
  const { points, extra, comment } = form.elements;
  const items = boxes(form).filter((box) => box.checked).map((box) => box.value);
  return { items, points: points.value, extra: extra.value, comment: comment.value };
}

function fill(form, values) {
  for (const box of boxes(form)) box.checked = values.items.includes(box.value);
  for (const name of ["points", "extra", "comment"]) form.elements[name].value = values[name];
}

const draftKey = (form) => `jeton-draft-1:${form.dataset.answer}`;

export function keepDraft(form) {
  try {
    localStorage.setItem(draftKey(form), JSON.stringify({ seen: form.dataset.seen, values: read(form) }));
  } catch {
    // The browser's storage is full or switched off. Saving does not need it.
  }
}

export const dropDraft = (form) => localStorage.removeItem(draftKey(form));

// Put back what was typed before a reload. If the answer or its mark has changed since, only offer it.
// Gives whether the form now holds something that is not saved.
export function restoreDraft(form, restored, cause = "This answer or its mark has changed.") {
  const draft = JSON.parse(localStorage.getItem(draftKey(form)));
  if (!draft) return false;
  if (JSON.stringify(draft.values) === JSON.stringify(read(form))) return dropDraft(form), false;
  if (draft.seen === form.dataset.seen) return fill(form, draft.values), true;
  const { items, points, comment } = draft.values;
  const yours = [items.join(", "), points, comment].filter(Boolean).join("; ");
  warn(form.dataset.answer, `Not saved. ${cause} It is shown as it is now. You had entered: ${yours}`, "Put mine back", () => {
    fill(form, draft.values);
    keepDraft(form);
    calm(form.dataset.answer);
    restored();
  });
  return false;
}

const marker = document.getElementById("marker");
marker?.addEventListener("change", () => {
  document.cookie = `jeton_marker=${encodeURIComponent(marker.value)}; path=${prefix}/; max-age=31536000; samesite=lax`;
});
marker?.addEventListener("keydown", (event) => event.key === "Enter" && marker.blur());
