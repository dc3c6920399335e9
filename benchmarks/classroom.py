"""A class of invented students for lab 1, whose notebooks all differ."""

import random
import shutil
from pathlib import Path

from jeton.authoring.hidden import load_hidden
from jeton.authoring.init import init
from jeton.authoring.release import release
from jeton.authoring.samples import SampleNotebooks
from jeton.course import Workspace
from jeton.grading.frozen.bundle import open_bundle

LAB = "lab1_bpe"
MIX = {"right": 35, "naive": 20, "wrong": 40, "unfinished": 5}


def released_course(folder: Path) -> Path:
    init(folder)
    release(Workspace.open(folder), LAB)
    return folder


def course_with_class(
    released: Path, folder: Path, size: int, mix: dict[str, int] = MIX
) -> Workspace:
    """Return a copy of the released course in which `size` students have handed in."""
    workspace = Workspace.open(shutil.copytree(released, folder))
    ids = [f"b{number:04}" for number in range(size)]
    lines = ["id,first_name,last_name,email", *(f"{i},{i},Invented,{i}@example.org" for i in ids)]
    (folder / workspace.cohort.roster).write_text("\n".join(lines), encoding="utf-8")
    bundle = open_bundle(workspace, LAB)
    attempts, hidden = SampleNotebooks(bundle), load_hidden(workspace.checks(LAB))
    naive = [answer for answer in hidden.correct if answer.name == "naive"]
    written = [q.name for q in bundle.manifest.questions if q.kind == "written"]
    for student in ids:
        chance = random.Random(student)
        (kind,) = chance.choices(list(mix), list(mix.values()))
        styles = {
            "naive": naive,
            "right": chance.choice([[], *([c] for c in hidden.correct if c not in naive)]),
        }
        mistakes = chance.sample(hidden.mistakes, chance.randint(1, 3))
        cells = attempts.cells(styles.get(kind, mistakes))
        if kind == "unfinished":
            cells = dict(list(cells.items())[: chance.randrange(len(cells))])
        cells = {
            name: f"{source}\ntries = {chance.randrange(10**9)}" for name, source in cells.items()
        }
        cells |= {name: f"What {student} thinks of {name}. " * 10 for name in written}
        attempts.write(workspace.submitted(student, LAB), student, cells)
    return workspace
