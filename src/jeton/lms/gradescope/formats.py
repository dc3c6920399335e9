"""Gradescope's formats: the autograder zip and `results.json`."""

import io
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jeton
from jeton import labkit
from jeton.course import Course
from jeton.course.messages import Message, say
from jeton.course.report import Report
from jeton.course.templates import templates
from jeton.course.text import readable
from jeton.grades.policy import Terms
from jeton.grading.frozen.bundle import Bundle, Manifest
from jeton.grading.frozen.titles import Title
from jeton.grading.scoring.wording import Remark, remarks
from jeton.lms.gradescope.requirements import pinned_requirements


def autograder_zip(bundle: Bundle, course: Course) -> bytes:
    """The scripts, this package, and the release with its tokenizers."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("setup.sh", "run_autograder"):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            python = f"{sys.version_info.major}.{sys.version_info.minor}"
            archive.writestr(
                entry, templates("jeton.lms.gradescope").get_template(name).render(python=python)
            )
        lab = (bundle.files / "requirements.txt").read_text(encoding="utf-8").splitlines()
        archive.writestr("requirements.txt", "\n".join([*pinned_requirements(lab), ""]))
        archive.writestr("course/course.json", course.model_dump_json())
        for folder, place in [
            (Path(jeton.__file__).parent, "src/jeton"),
            (bundle.folder, "course/bundle"),
        ]:
            for path in sorted(folder.rglob("*")):
                if path.is_file() and "__pycache__" not in path.parts:
                    archive.write(path, f"{place}/{path.relative_to(folder).as_posix()}")
        for name in bundle.settings["tokenizers"]:
            folder = bundle.tokenizer_folder(name)
            for file in labkit.TOKENIZER_FILES:
                if (folder / file).is_file() and not folder.is_relative_to(bundle.files):
                    archive.write(
                        folder / file, labkit.local_folder(name, Path("course/bundle/files")) / file
                    )
    return content.getvalue()


def results(
    manifest: Manifest,
    report: Report,
    titles: Mapping[str, Title] | None = None,
    terms: Terms | None = None,
) -> dict[str, Any]:
    """Students see at once whether their notebook was read, and the rest after publication.

    A test keeps its question's name, which programs read. Its title heads the output.
    """

    def sentence(message: Message) -> str:
        return readable(str(Message(text=manifest.translated(message.text), values=message.values)))

    def told(remark: Remark) -> str:
        text = remark.text
        text = manifest.translated(text) if isinstance(text, str) else sentence(text)
        return f"{sentence(remark.lead)} {text}" if remark.lead else text

    def heading(question: str) -> list[str]:
        title = str(titles[question]) if titles else ""
        return [] if title in ("", f"`{question}`") else [title]

    terms = terms or Terms({question.name: question.max_points for question in report.questions})
    notes = "\n".join(map(sentence, report.notes))
    if report.state == "unreadable":
        advice = sentence(say("Nothing could be graded. Mend this and hand in again."))
        return {"score": 0, "output": f"{notes}\n{advice}", "output_format": "text"}
    tests: list[dict[str, Any]] = [
        {
            "name": question.name,
            "score": round(terms.counted(question.name, question.points) or 0, 6),
            "max_score": terms.worth(question.name),
            "output": "\n\n".join([*heading(question.name), *map(told, remarks(question))]),
        }
        for question in report.questions
        if question.kind == "code"
    ]
    if notes:
        tests.append(
            {
                "name": sentence(say("About your notebook")),
                "score": 0,
                "max_score": 0,
                "output": notes,
            }
        )
    return {
        "output": sentence(
            say("Your notebook was read. Its results will show once grades are published.")
        ),
        "output_format": "text",
        "tests": [
            test | {"output_format": "text", "visibility": "after_published"} for test in tests
        ],
    }
