// The page of one submission: its list of questions, and saving that loses nothing.

const entry = (name) => $(".question").filter((_, button) => button.dataset.name === name);
const scoreField = (name) => $("input.score").filter((_, input) => input.id === name);

// A save says which answer it is for and which mark it replaces. The server refuses it if either has
// changed. Each save of a question waits for the one before, whose reply says what is now stored.
Grade.prototype.sync = function (method, grade, options) {
  const question = entry(grade.get("name"));
  const [before, done] = [grade.saving ?? $.when(), $.Deferred()];
  grade.saving = done;
  options.attrs = grade.toJSON();
  const show = options.success;
  options.success = (reply, status, response) => {
    question.attr("data-seen", response.getResponseHeader("X-Jeton-Seen"));
    if (grade.saving === done) show(reply, status, response);
  };
  before.always(() => {
    options.headers = { "X-Jeton-Seen": question.attr("data-seen") };
    Backbone.sync(method, grade, options).always(done.resolve);
  });
  return done;
};

function showGrade(grade) {
  const { name, manual_score, auto_score, extra_credit, max_score } = grade.attributes;
  const waiting = grade.get("needs_manual_grade");
  const points = roundToPrecision((manual_score ?? auto_score) + extra_credit, 2);
  entry(name)
    .attr("data-state", waiting ? "waiting" : points < max_score ? "short" : "full")
    .find("b")
    .text(waiting ? "to mark" : `${points} / ${max_score}`);
  scoreField(name)
    .closest(".nbgrader_cell")
    .find(".mark-graded")
    .text("Accept the automatic score")
    .toggle(waiting && auto_score !== null);
}

// Once the marks are loaded, go to the field that the address names, or else to the first to mark.
$(document).one("ajaxStop", () => {
  formgrader.grades.each(showGrade);
  formgrader.grades.on("sync", showGrade);
  $(".comment").attr("placeholder", "A comment for the student, in plain text");
  $("input.score, input.extra-credit").attr({ min: 0, step: "any" });
  $("input.extra-credit").removeClass("tabbable");
  const asked = new URLSearchParams(location.search).get("index");
  const waiting = $("input.score.needs_manual_grade");
  const field = Number(asked) > 0 ? $(".tabbable").eq(Number(asked)) : waiting.first();
  formgrader.last_selected = $("aside .tabbable");
  field.trigger("focus");
  document.body.dataset.ready = "";
});

// Keep the rubric in sight above the answer, and leave the page still for a link in the margin.
FormGrader.prototype.getScrollPosition = function () {
  const step = this.last_selected.closest(".step");
  if (!step.length) return window.scrollY;
  const spare = Math.max(20, $(window).height() - step.outerHeight() - 30);
  return step.offset().top - spare * (step.prev(".rubric").length ? 1 : 0.4);
};
FormGrader.prototype.scrollToLastSelected = function () {
  this.setCurrentIndex();
  history.replaceState(history.state, "", this.navigateTo(""));
  window.scrollTo(0, this.getScrollPosition());
};

$(document).on("click", ".question", (event) => {
  const field = scoreField(event.currentTarget.dataset.name);
  formgrader.last_selected = $();
  field.trigger("focus");
});

// Leave the page only once what was typed is saved. Formgrader's own way also saves a field that
// was not touched, which would accept a score under review or erase a colleague's mark.
FormGrader.prototype.save = function (leave) {
  const go = () => (!$("#failure").length || confirm("Something was not saved. Leave?")) && leave();
  document.activeElement.blur();
  if ($.active) $(document).one("ajaxStop", go);
  else go();
};
$(document).on("click", "aside a", (event) => {
  event.preventDefault();
  const { href } = event.currentTarget;
  formgrader.save(() => location.assign(href));
});
