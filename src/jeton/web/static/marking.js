// One question across the class. The server chooses each answer and draws it.

import { boxes, call, calm, dropDraft, keepDraft, read, restoreDraft, warn } from "./staff.js";

const { queue, lab } = document.body.dataset;
const $ = (selector) => document.querySelector(selector);
const card = $("#card");
const page = (sessionStorage.jetonPage ??= crypto.getRandomValues(new Uint32Array(4)).join("-"));
const savesKey = `jeton-saves:${lab}/${queue}`;
const saves = JSON.parse(sessionStorage.getItem(savesKey) ?? "[]");
let form = null;
let busy = false;
let lastDigit = "";

const tell = (text) => ($("#status").textContent = text);
const rememberSaves = () => sessionStorage.setItem(savesKey, JSON.stringify(saves.slice(-200)));

// One step at a time. Keys are ignored meanwhile, so that none lands on an answer not yet seen.
async function step(outcome, work) {
  if (busy) return;
  card.ariaBusy = card.inert = busy = true;
  const focused = document.activeElement;
  try {
    await work();
  } catch (failure) {
    const retry = failure.status !== 400 && failure.status !== 409;
    warn("step", `${failure.outcome ?? outcome} ${failure.message}`, retry && "Retry", () => step(outcome, failure.again ?? work));
  } finally {
    card.ariaBusy = card.inert = busy = false;
    (card.contains(focused) ? focused : card).focus({ preventScroll: true });
  }
}

function showProgress({ done, total, colleagues }) {
  Object.assign($("#progress"), { max: total || 1, value: done });
  $("#tally").textContent = `${done} of ${total} marked` + (colleagues.length ? `, with ${colleagues.join(", ")}` : "");
}

async function show(start, move, cause) {
  const turn = await call("POST", "turn", { page, queue, start, move }).catch((failure) => {
    throw Object.assign(failure, { outcome: "Not loaded.", again: () => show(start, move, cause) });
  });
  const folded = $(".prompt")?.open === false;
  calm();
  lastDigit = "";
  card.innerHTML = turn.html;
  if (folded && $(".prompt")) $(".prompt").open = false;
  history.replaceState(null, "", turn.answer ? `#${turn.answer}` : location.pathname);
  scrollTo(0, 0);
  showProgress(turn);
  form = $("form.marks");
  if (!form) return;
  if (restoreDraft(form, showTotal, cause)) tell("What you entered here is back. It is not saved yet.");
  showTotal();
  suggest();
}

const go = (move) => step("Not loaded.", () => show(form?.dataset.answer ?? "", move));

function showTotal() {
  const { items, points } = read(form);
  const { most, start, auto } = form.dataset;
  const sum = boxes(form).reduce((sum, box) => sum + (box.checked ? Number(box.dataset.points) : 0), Number(start));
  const mark = points.trim() || (items.length ? String(Number(sum.toFixed(6))) : auto);
  $("#total").textContent = `${mark || "–"} of ${most}`;
}

function changed() {
  calm("step");
  keepDraft(form);
  showTotal();
}

function save(together) {
  if (!form) return $("#onward")?.click();
  const { answer, seen, auto, waiting } = form.dataset;
  if (!read(form).items.length && !read(form).points.trim() && !auto && waiting !== undefined) {
    return warn("step", "Not saved. Tick an item or give a mark: `A` gives all the points, and `S` skips this answer.");
  }
  return step("Not saved.", async () => {
    let saved;
    try {
      saved = await call("PUT", "mark", { answer, seen, together, ...read(form) });
    } catch (failure) {
      if (failure.status !== 409) throw failure;
      await show(answer, "stay", failure.message);
      if ($("#alerts > *")) return;
      throw failure;
    }
    dropDraft(form);
    if (saved.batch) saves.push(saved.batch);
    rememberSaves();
    const count = saved.answers > 1 ? ` for ${saved.answers} answers` : "";
    tell(saved.waiting ? "The mark is withdrawn." : `Saved ${saved.points} of ${form.dataset.most}${count}.`);
    await show(answer, "waiting");
  });
}

function undo(batch = saves.at(-1)) {
  if (!batch) return tell("There is nothing of yours to undo on this page.");
  return step("Not undone.", async () => {
    const forget = () => saves.includes(batch) && (saves.splice(saves.indexOf(batch), 1), rememberSaves());
    const { answer } = await call("POST", "undo", { batch }).catch((failure) => {
      if (failure.status === 400 || failure.status === 409) forget();
      throw failure;
    });
    forget();
    tell("Undone.");
    await show(answer, "stay");
  });
}

// Ticks and a typed mark would contradict each other, so the later one clears the typed mark.
function toggled() {
  form.elements.points.value = "";
  changed();
}

// Items are ticked where they can say it, so that the mark follows the rubric's later changes.
function giveAll(all) {
  const { most, start } = form.dataset;
  const counted = boxes(form).filter((box) => all && box.dataset.points > 0);
  const sum = counted.reduce((sum, box) => sum + Number(box.dataset.points), Number(start));
  const enough = counted.length && Math.abs(sum - most) < 1e-6;
  if (all || start === "0") for (const box of boxes(form)) box.checked = Boolean(enough) && counted.includes(box);
  form.elements.points.value = enough ? "" : all ? most : "0";
  changed();
}

// Earlier comments that hold every word typed so far.
function suggest() {
  const words = form.elements.comment.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const button of form.querySelectorAll("#earlier button")) {
    button.hidden = !words.every((word) => button.textContent.toLowerCase().includes(word)) || ++shown > 4;
  }
}

function moveAmongComments(by) {
  const stops = [form.elements.comment, ...form.querySelectorAll("#earlier button:not([hidden])")];
  stops[Math.max(0, stops.indexOf(document.activeElement)) + by]?.focus();
}

function enter(name) {
  form.elements[name].focus();
  if (name !== "comment") form.elements[name].select();
  else form.elements.comment.selectionStart = form.elements.comment.value.length;
}

const anywhere = {
  Enter: () => save(false),
  u: () => undo(),
  s: () => go("waiting"),
  ArrowRight: () => go("forward"),
  ArrowLeft: () => go("back"),
};
const onAnswer = {
  a: () => giveAll(true),
  0: () => giveAll(false),
  m: () => enter("points"),
  x: () => enter("extra"),
  c: () => enter("comment"),
  r: () => moveAmongComments(1),
  t: () => $("[data-key=t]") && save(true),
};

function actionOf(key) {
  if (!form || !/^[1-9]$/.test(key)) return anywhere[key] ?? (form && onAnswer[key]);
  const box = boxes(form)[key - 1];
  if (!box) return () => tell(`The rubric has no item ${key}.`);
  return () => {
    box.checked = !box.checked;
    toggled();
  };
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.isComposing || event.altKey || target.id === "marker") return;
  const act = (action) => (event.preventDefault(), busy || event.repeat || action());
  if (event.ctrlKey || event.metaKey) {
    const action = { Enter: anywhere.Enter, ".": anywhere.s, ",": anywhere.ArrowLeft }[key];
    return action && act(action);
  }
  if (key === "Escape") return card.focus({ preventScroll: true });
  if (target.matches("textarea, input:not([type=checkbox])")) {
    if (key === "Enter" && !event.shiftKey) return act(anywhere.Enter);
    const atEnd = target.name === "comment" && target.selectionStart === target.value.length;
    return key === "ArrowDown" && atEnd && act(() => moveAmongComments(1));
  }
  if (target.closest("#earlier") && /^Arrow(Up|Down)$/.test(key)) return act(() => moveAmongComments(key === "ArrowUp" ? -1 : 1));
  if (key === "Enter" && target.matches("a, button, summary")) return;
  // By its place, since a French keyboard has its digits under Shift.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  const name = digit ?? (key.length === 1 ? key.toLowerCase() : key);
  // With no items to tick, a digit starts the mark. With items, `1.5` is a mark all the same.
  if (form && !busy && !boxes(form).length && /^\d$/.test(name)) return act(() => type(name));
  if (form && !busy && /^[.,/]$/.test(key)) return act(() => retype(key));
  lastDigit = /^\d$/.test(name) ? name : key === "Shift" ? lastDigit : "";
  const action = actionOf(name);
  if (action) act(action);
});

// The digit before a separator was no tick, but the start of a number.
function retype(separator) {
  boxes(form)[lastDigit - 1]?.click();
  type(lastDigit + separator);
  lastDigit = "";
}

function type(text) {
  form.elements.points.focus();
  form.elements.points.value = text;
  changed();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button || busy || button.closest("#alerts")) return;
  if (button.closest("#earlier")) {
    form.elements.comment.value = button.textContent;
    changed();
  }
  card.focus({ preventScroll: true });
  if (button.dataset.undo) undo(button.dataset.undo);
  else if (button.dataset.key) actionOf(button.dataset.key)?.();
});
card.addEventListener("input", ({ target }) => {
  if (target.name === "items") return toggled();
  if (target.name === "comment") suggest();
  changed();
});
card.addEventListener("submit", (event) => event.preventDefault());

// Keep the claim on this answer, follow the colleagues, and take an answer that one of them has left.
setInterval(async () => {
  if (busy) return;
  const start = form?.dataset.answer ?? "";
  const turn = await call("POST", "turn", { page, queue, start, move: "stay", draw: false }).catch(() => null);
  if (!turn || busy || start !== (form?.dataset.answer ?? "")) return;
  showProgress(turn);
  if (!form && turn.answer) go("waiting");
}, 10_000);

const open = () => step("Not loaded.", () => show(location.hash.slice(1), "stay"));
addEventListener("hashchange", open);
open();
