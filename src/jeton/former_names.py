"""The modules of release 0.1 that have moved. Importing one gives what is now at its new place."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "course.tables": ["course.sheets.reading", "course.sheets.rows"],
    "course.workbooks": ["course.sheets.workbooks"],
    "course.spreadsheets": ["course.sheets.writing"],
    "course.roster": ["course.students.roster"],
    "course.people": ["course.students.people"],
    "course.gradebook": ["course.store.gradebook"],
    "course.records": ["course.store.records", "course.store.backups"],
    "course.registration": ["course.store.registration"],
    "course.report": ["course.store.report"],
    "course.standing": ["course.store.standing"],
    "grading.bundle": ["grading.frozen.bundle"],
    "grading.files": ["grading.notebook.files"],
    "grading.finding": ["grading.notebook.choice"],
    "grading.cells": ["grading.notebook.cells"],
    "grading.template": ["grading.notebook.template"],
    "grading.matching": ["grading.notebook.matching"],
    "grading.rebuild": ["grading.notebook.rebuild"],
    "grading.steps": ["grading.notebook.steps"],
    "grading.written": ["grading.notebook.written"],
    "grading.proxy": ["grading.checking.proxy"],
    "grading.student": ["grading.checking.student"],
    "grading.reference": ["grading.checking.reference"],
    "grading.compare": ["grading.checking.compare"],
    "grading.spelling": ["grading.checking.display"],
    "grading.execution": ["grading.running.execution", "grading.checking.stops"],
    "grading.sitting": ["grading.running.notebook_run"],
    "grading.outcomes": ["grading.scoring.outcomes"],
    "grading.autograded": ["grading.scoring.autograded"],
    "lms.attempts": ["lms.intake.attempts"],
    "lms.history": ["lms.intake.history"],
    "lms.handins": ["lms.intake.handins"],
    "lms.entries": ["lms.intake.entries"],
    "lms.folders": ["lms.intake.folders"],
    "lms.exchange": ["lms.intake.exchange"],
    "lms.matches": ["lms.intake.matches"],
    "lms.moodle": ["lms.sites.moodle"],
    "lms.moodle_sheet": ["lms.sites.moodle_sheet"],
    "lms.canvas": ["lms.sites.canvas"],
    "lms.canvas_sheet": ["lms.sites.canvas_sheet"],
    "lms.gradescope": ["lms.sites.gradescope"],
    "release.attempts": ["release.samples"],
    "workflow.review": ["web.review"],
    "workflow.formgrader": ["web.review", "web.formgrader"],
    "workflow.formgrader_handlers": ["web.formgrader_handlers", "web.handler"],
    "workflow.stock": ["workflow.nbgrader_bridge"],
    "workflow.rehearsal": ["workflow.try_checks"],
}
RENAMED = {
    "release.attempts": {"Attempts": "SampleNotebooks"},
    "lms.canvas_sheet": {"Gradebook": "CanvasSheet"},
    "lms.handins": {"Channel": "Origin"},
    "lms.attempts": {"Outcome": "Effect"},
    "grading.matching": {"Match": "CellMatch"},
    "course.people": {"Match": "Identity"},
    "course.spreadsheets": {"Cell": "SheetValue"},
    "grading.sitting": {"Hall": "GradingContext", "Sitting": "NotebookRun"},
    "workflow.stock": {"Refusal": "RefuseCommand"},
    "workflow.rehearsal": {"rehearse": "try_checks"},
}


class _FormerModules:
    """A finder and a loader, which Python asks only about a module that it has not found."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        return ModuleSpec(name, self) if package == "jeton" and rest in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        former = module.__name__.removeprefix("jeton.")
        for place in reversed(MOVED[former]):
            names = vars(importlib.import_module(f"jeton.{place}"))
            vars(module).update({k: v for k, v in names.items() if not k.startswith("__")})
        for old, new in RENAMED.get(former, {}).items():
            setattr(module, old, getattr(module, new))


def install() -> None:
    sys.meta_path.append(_FormerModules())
