"""One message for all that is wrong with a lab."""

from collections.abc import Iterable

from jeton.errors import JetonError


class Refusal(JetonError):
    """A lab cannot be released. Each of its `problems` names a place and what to change."""

    def __init__(self, lab: str, problems: Iterable[str]) -> None:
        self.problems = list(dict.fromkeys(problems))
        heading = f"The gate refuses `{lab}`, and nothing was published:"
        super().__init__("\n- ".join([heading, *self.problems]))


def refuse(lab: str, problems: list[str]) -> None:
    if problems:
        raise Refusal(lab, problems)
