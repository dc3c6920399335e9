"""Rendering a student's feedback as one HTML page, which shows no hidden check or solution."""

import re
from dataclasses import replace
from datetime import datetime

from markupsafe import Markup, escape

from jeton.course.messages import DECIMAL_MARKS, Message
from jeton.course.templates import templates
from jeton.course.text import readable
from jeton.grades.deadlines import Lateness
from jeton.grades.policy import rounded
from jeton.grades.standing import Standing
from jeton.grading.frozen.bundle import Bundle
from jeton.grading.frozen.titles import question_titles
from jeton.grading.scoring.wording import remarks

TIME_FORMATS = {"en": "%Y-%m-%d %H:%M %Z", "fr": "%d/%m/%Y %H:%M %Z"}


def feedback_page(
    bundle: Bundle,
    standing: Standing,
    late: Lateness | None = None,
    due: datetime | None = None,
    handed_in: datetime | None = None,
) -> str:
    """Return the page, in the release's language.

    `late`, `due` and `handed_in`, if given, are shown in place of those in `standing`.
    """
    manifest, timing = bundle.manifest, standing.terms.timing
    timing = replace(
        timing,
        late=late or timing.late,
        due=due or timing.due,
        handed_in=handed_in or timing.handed_in,
    )
    terms = replace(
        standing.terms, timing=timing, maxima={q.name: q.points for q in manifest.questions}
    )
    standing = replace(standing, terms=terms)
    zone = timing.due.tzinfo if timing.due else None

    def shown(name: str, value: str) -> Markup:
        if name == "limit":  # A quantity. Other values are Python's, and keep their point.
            value = value.replace(".", DECIMAL_MARKS[manifest.language])
        return Markup("<code>{}</code>").format(value)

    def sentence(message: Message | str) -> Markup:
        text = message if isinstance(message, str) else message.text
        markup = with_code(manifest.translated(text))
        if isinstance(message, str):
            return markup
        return markup.format(**{name: shown(name, v) for name, v in message.values.items()})

    questions = standing.report.questions if standing.report else []
    marked = [q for q in questions if standing.breakdown.questions[q.name] is not None]
    page = templates("jeton.reports", manifest.language).get_template("feedback.html")
    text = page.render(
        title=manifest.title,
        titles=question_titles(bundle),
        standing=standing,
        report=standing.report,
        most_so_far=sum(terms.worth(question.name) for question in marked),
        blank=bool(questions) and not any(q.answer or q.review or q.points for q in questions),
        sum=standing.breakdown,
        shown_total=rounded(standing.breakdown.points + standing.breakdown.bonus),
        terms=terms,
        timing=timing,
        when=lambda time: time.strftime(TIME_FORMATS[manifest.language]),
        day=lambda time: time.astimezone(zone).strftime(TIME_FORMATS[manifest.language].split()[0]),
        sentence=sentence,
        remarks=remarks,
        with_code=with_code,
    )
    return readable(text)


def with_code(text: str) -> Markup:
    """Return text as HTML, with what stands between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
