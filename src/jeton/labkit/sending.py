"""Checking and handing in, from the notebook."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from jeton.labkit import HERE, _say, number, settings
from jeton.labkit.line import _ask_for_link, _connect, _remember, _server, _SignedOut
from jeton.labkit.notices import _AMBER, _BLUE, _GREEN, _RED, _box, _shell, _Stop
from jeton.labkit.saved import _Panel, _parcel

_SEARCH_SECONDS = 60


class _Rhythm:
    """Tells Run All from a person: under it, a cell starts the moment that the last one ends."""

    def __init__(self) -> None:
        self.ended, self.pause = -float("inf"), float("inf")
        if hasattr(shell := _shell(), "kernel"):
            shell.events.register("pre_run_cell", self.before)
            shell.events.register("post_run_cell", self.after)

    def before(self, info: Any = None) -> None:
        self.pause = time.monotonic() - self.ended

    def after(self, result: Any = None) -> None:
        if result is not None and result.info.store_history:  # Editors run unseen code too.
            self.ended = time.monotonic()

    @property
    def unattended(self) -> bool:
        """Colab sends each cell across the network, so its pauses are longer."""
        return self.pause < (2 if "google.colab" in sys.modules else 0.5)


_RHYTHM = _Rhythm()


def check(question: Any = None) -> None:
    """Show your points so far and your mistakes, for the whole lab or for one question.

    It asks the course's server, and changes no grade. It does nothing under Run All.
    """
    only = str(getattr(question, "__name__", question) or "")
    _on_request("labkit.check()", lambda panel: _check(panel, only))


def hand_in() -> None:
    """Hand in this notebook to the course's server, and show your receipt.

    Your latest attempt counts. It asks before late work replaces earlier work, and does nothing
    under Run All.
    """
    _on_request("labkit.hand_in()", _hand_in)


def sign_in() -> None:
    """Ask for your personal link, and remember it on this computer, outside the notebook."""

    def ask(panel: _Panel) -> None:
        panel.tell(_GREEN, _say("✓ You are signed in as `{student}`.", student=_ask_for_link()[1]))

    _on_request("labkit.sign_in()", ask, needs_server=False)


def sign_out() -> None:
    """Forget your personal link. Do this before you leave a shared computer."""

    def forget(panel: _Panel) -> None:
        _remember(None)
        panel.tell(_GREEN, _say("✓ This computer has forgotten your link."))

    _on_request("labkit.sign_out()", forget, needs_server=False)


def _on_request(call: str, action: Callable[[_Panel], None], needs_server: bool = True) -> None:
    if "NBGRADER_EXECUTION" in os.environ or type(_shell()).__module__.startswith("jeton."):
        return
    panel = _Panel()
    try:
        if not (HERE / "lab.json").is_file():  # So it has no language either.
            panel.tell(_BLUE, "No lab is beside this labkit. To hand in, see your lab's README.md.")
        elif needs_server and not _server():
            message = _say(
                "No server is set for this lab, so nothing was sent. To hand in, save "
                "`{lab}.ipynb` and upload it on your course's site, as README.md says. If you were "
                "sent a personal link, run `labkit.sign_in()` first.",
                lab=settings()["lab"],
            )
            panel.tell(_BLUE, message)
        elif _RHYTHM.unattended:
            message = _say(
                "`{call}` was skipped, as it ran together with other cells. Run this cell alone.",
                call=call,
            )
            panel.tell(_AMBER, message)
        else:
            action(panel)
    except _SignedOut as stop:
        _remember(None)
        panel.tell(_RED, f"✗ {stop}")
    except _Stop as stop:
        panel.tell(_RED, f"✗ {stop}")
    except KeyboardInterrupt:
        panel.tell(
            _AMBER, _say("You interrupted it. Work is handed in only once you have a receipt.")
        )


def _hand_in(panel: _Panel) -> None:
    connection, parcel = _connect(), _parcel(panel)
    panel.tell(_BLUE, _say("Sending…"), final=False)
    address = f"labs/{settings()['lab']}/submissions"
    answer = connection.ask(f"{address}?ask=1", parcel)
    if "question" in answer:
        panel.tell(_AMBER, answer["question"], final=False)
        if not _agrees(_say("Type yes to hand in all the same: ")):
            panel.tell(_AMBER, _say("Nothing was handed in. Your earlier work still counts."))
            return
        answer = connection.ask(address, parcel)
    when = datetime.fromisoformat(answer["time"])
    message = _say(
        "✓ Handed in for `{student}`: {files}, on {day} at {time}. Your receipt is `{receipt}`.",
        student=answer["student"],
        files=", ".join(answer["files"]),
        day=when.date(),
        time=when.strftime("%H:%M:%S (%Z)"),
        receipt=answer["receipt"],
    )
    warnings = [_say("It is late.")] if answer["late"] else []
    if answer.get("missing"):
        lacking = _say(
            "Your notebook imports {modules}, which you did not send and the grader does not have. "
            "If that is a file of your own, hand in again with it.",
            modules=", ".join(f"`{name}`" for name in answer["missing"]),
        )
        warnings.append(lacking)
    panel.tell(_AMBER if warnings else _GREEN, " ".join([message, *warnings]))


def _agrees(prompt: str) -> bool:
    """Ask the student, and return whether they typed yes, in English or in French."""
    try:
        return input(prompt).strip().lower() in ("y", "yes", "o", "oui")
    except (EOFError, NotImplementedError):  # This front end cannot ask.
        return False


def _check(panel: _Panel, only: str) -> None:
    connection, parcel = _connect(), _parcel(panel)
    panel.tell(_BLUE, _say("Checking…"), final=False)
    lab, query = settings()["lab"], urlencode({"question": only})
    answer = connection.ask(f"labs/{lab}/checks?{query}", parcel)
    end = time.monotonic() + _SEARCH_SECONDS
    with suppress(_Stop, KeyboardInterrupt):  # The points stand without it.
        while answer["searching"] and time.monotonic() < end:
            panel.show(*_results(answer, _say("Looking for the lines at fault…")), final=False)
            answer = connection.ask(f"labs/{lab}/searches?{query}", b"")
    panel.show(*_results(answer))


def _results(answer: Any, meanwhile: str = "") -> tuple[str, str]:
    """As HTML and as text. Questions with full points, or no answer, share a line."""

    def figure(points: float) -> str:
        return number(points).rstrip("0").rstrip(settings()["decimal_mark"])

    questions = answer["questions"]
    full = [q for q in questions if q["points"] >= q["max_points"]]
    blank = [q for q in questions if q not in full and not q["answered"]]
    total = _say(
        "{points} of {most} automatic points. Checks left today: {left}. A check hands nothing in.",
        points=figure(sum(q["points"] for q in questions)),
        most=figure(sum(q["max_points"] for q in questions)),
        left=answer["checks_left"],
    )

    def score(question: Any) -> str:
        points, most = figure(question["points"]), figure(question["max_points"])
        return f"`{question['name']}` {points}/{most}"

    blocks = [(_BLUE, [total])]
    blocks += [(_GREEN, ["✓ " + " · ".join(map(score, full))])] * bool(full)
    blocks += [
        (_AMBER if q["points"] else _RED, [f"✗ {score(q)} · {q['title']}", *q["remarks"]])
        for q in questions
        if q not in full + blank
    ]
    if blank:
        blocks.append((_BLUE, [_say("Not done yet: {names}", names=" · ".join(map(score, blank)))]))
    blocks += [(_AMBER, [f"⚠ {note}"]) for note in answer["notes"]]
    blocks += [(_BLUE, [meanwhile])] * bool(meanwhile)
    markup = "".join(
        f'<div style="margin:5px 0">{"".join(_box(colour, line) for line in lines)}</div>'
        for colour, lines in blocks
    )
    plain = "\n".join("\n    ".join(lines) for _, lines in blocks)
    return f'<div class="tex2jax_ignore">{markup}</div>', plain
