"""A student's feedback: one page that needs no other file, and shows no check or solution."""

import re

from markupsafe import Markup, escape

from jeton.course.deadlines import Lateness
from jeton.course.messages import Message
from jeton.course.standing import Standing
from jeton.course.templates import templates
from jeton.grading.bundle import Manifest


def feedback_page(manifest: Manifest, standing: Standing, late: Lateness | None = None) -> str:
    """The page, in the language of the release."""

    def sentence(message: Message | str) -> Markup:
        text = message if isinstance(message, str) else message.text
        markup = with_code(manifest.translated(text))
        if isinstance(message, str):
            return markup
        return markup.format(
            **{name: Markup("<code>{}</code>").format(v) for name, v in message.values.items()}
        )

    page = templates("jeton.reports", manifest.language).get_template("feedback.html")
    return page.render(
        title=manifest.title,
        standing=standing,
        report=standing.report,
        late=late,
        sentence=sentence,
    )


def with_code(text: str) -> Markup:
    """Text as HTML, with what stands between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
