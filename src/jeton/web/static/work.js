// One student's notebook. A question is saved when one of its fields is left.

import { call, calm, dropDraft, keepDraft, read, restoreDraft, warn } from "./staff.js";

const forms = [...document.querySelectorAll("form.marks")];
const entry = (form) => [...document.querySelectorAll(".question")].find((button) => button.dataset.name === form.dataset.name);
let saving = Promise.resolve();

// Each save waits for the one before, whose reply says what is now stored.
function save(form, accept = false) {
  saving = saving.then(async () => {
    const { answer, seen, most } = form.dataset;
    const values = read(form);
    try {
      const saved = await call("PUT", "mark", { answer, seen, accept, ...values });
      form.dataset.seen = entry(form).dataset.seen = saved.seen;
      if (JSON.stringify(values) === JSON.stringify(read(form))) dropDraft(form);
      else keepDraft(form);
      calm(answer);
      Object.assign(entry(form).querySelector("b"), {
        textContent: saved.waiting ? "to mark" : `${saved.points} / ${most}`,
        className: saved.waiting ? "wait" : "",
      });
      if (!saved.waiting) form.querySelector(".accept")?.remove();
    } catch (failure) {
      const [label, action] = failure.status === 409 ? ["Reload", () => location.reload()] : ["Retry", () => save(form, accept)];
      warn(answer, `Not saved. ${failure.message}`, failure.status !== 400 && label, action);
    }
  });
}

function focus(form) {
  form?.scrollIntoView({ block: "center" });
  form?.elements.points.focus({ preventScroll: true });
  form?.elements.points.select();
}

async function leave(link) {
  const question = document.activeElement.closest("form")?.dataset.name;
  document.activeElement.blur();
  await saving;
  if (document.querySelector("#alerts > *") && !confirm("Something is not saved. Leave?")) return;
  location.assign(link.href + (question ? `?question=${encodeURIComponent(question)}` : ""));
}

for (const form of forms) {
  if (restoreDraft(form, () => save(form))) {
    warn(form.dataset.answer, `What you entered for \`${form.dataset.name}\` is back. It is not saved yet.`, "Save", () => save(form));
  }
  form.addEventListener("input", () => keepDraft(form));
  form.addEventListener("change", () => save(form));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.querySelector(".accept")?.addEventListener("click", () => save(form, true));
  entry(form).addEventListener("click", () => focus(form));
}
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => (event.preventDefault(), leave(link)));
}
document.addEventListener("keydown", (event) => {
  const link = event.ctrlKey && { ".": "unmarked", ",": "previous" }[event.key];
  if (link) event.preventDefault(), leave(document.getElementById(link));
  if (event.key === "Escape") document.activeElement.blur();
});

const asked = new URLSearchParams(location.search).get("question");
focus(forms.find((form) => form.dataset.name === asked) ?? forms.find((form) => "waiting" in form.dataset));
document.body.dataset.ready = "";
