"""The names that release ab642f1 made public. Names may be added here, and never taken away.

`test_version1.py` holds the keys of `status --json`, the columns of the exports and exit statuses.
"""

import importlib
import inspect

import pytest
import typer

from jeton import course
from jeton.cli import app

# By module: each name, with its parameters in order.
SIGNATURES = {
    "jeton.grading.checks": {
        "StudentFailure": "what mistake raised attempted",
        "agree": "theirs ours cases tolerance",
        "arguments_after": "function args",
        "check": "question points hint uses",
        "expect": "got want about known tolerance",
        "fail": "template mistake values",
        "functions_run": "function args",
        "imported": "notebook module",
        "raises": "function args kwargs",
        "same": "got want tolerance",
        "shaped": "value shape",
        "timed": "function args kwargs",
    },
    "jeton.grading.answers": {
        "Correct": "name cells edits",
        "Mistake": "name costs hint cells edits",
    },
    "jeton.course": {"Workspace": "root course name"},
    "jeton.workflow.nbgrader_bridge": {"configure": "config root"},
    "jeton.workflow.grade": {"grade": "workspace lab students jobs force trusted progress"},
    "jeton.workflow.status": {"standings": "workspace lab"},
    "jeton.labkit": {
        "data": "name",
        "number": "value digits",
        "plain_id": "student_id",
        "plot": "width height",
        "settings": "",
        "show": "tokens label",
        "table": "headers rows",
        "text": "name",
        "tokenizer": "name",
        "tokenizer_folder": "name",
        "tokenizer_json": "name",
        "tokenizers": "",
        "tr": "message",
        "variant": "student_id",
        "variant_number": "student_id seed variants",
    },
}
SETTINGS = {
    "Cohort": "roster seed tokenizers tokenizer_folders texts language timezone deadlines "
    "extensions late_policy exchange",
    "Course": "labs cohorts default_cohort limits allow_missing_protections protections_off",
    "Lab": "variants tokenizers",
    "LatePolicy": "percent_per_day max_percent grace_minutes",
    "Limits": "notebook_mb archive_mb archive_files cells source_kb cpu_seconds total_cpu_seconds "
    "wall_seconds memory_mb disk_mb threads output_kb reply_mb",
}
COMMANDS = {
    "demo": "--all --cohort",
    "init": "folder",
    "doctor": "--cohort",
    "prepare": "lab --cohort",
    "translate": "lab --language --cohort",
    "release": "lab --cohort --dry-run",
    "collect": "lab path --sheet --match --cohort",
    "grade": "lab --student --jobs --force --cohort",
    "status": "lab --json --cohort",
    "review": "--port --no-browser --cohort",
    "report": "lab --out --cohort",
    "export": "lab --out --format --sheet --language --column --match --cohort",
    "gradescope": "lab --out --cohort",
}


@pytest.mark.parametrize("module", SIGNATURES)
def test_functions_keep_their_parameters_and_new_ones_are_optional(module):
    for name, released in SIGNATURES[module].items():
        parameters = inspect.signature(getattr(importlib.import_module(module), name)).parameters
        kept = released.split()
        assert list(parameters)[: len(kept)] == kept
        assert all(p.default is not p.empty for p in list(parameters.values())[len(kept) :])


@pytest.mark.parametrize("name", SETTINGS)
def test_settings_stay_and_new_ones_are_optional(name):
    fields, released = getattr(course, name).model_fields, set(SETTINGS[name].split())
    assert {key for key, field in fields.items() if field.is_required()} <= released <= set(fields)


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_keep_their_flags_and_new_ones_are_optional(name):
    parameters, released = typer.main.get_command(app).commands[name].params, COMMANDS[name].split()
    assert set(released) <= {option for p in parameters for option in p.opts}
    assert all(p.opts[0] in released for p in parameters if p.required)
    cohort = [p.envvar for p in parameters if p.opts == ["--cohort"]]
    assert name in ("demo", "init") or cohort == ["JETON_COHORT"]


def test_pytest_keeps_its_fixtures_and_options(toy):
    assert "--notebook=FILE" in (options := toy.run("pytest", "--help").stdout)
    assert "--cohort=NAME" in options
    fixtures = toy.run("pytest", "--fixtures", "tests/hidden").stdout
    assert "\nstudent [" in fixtures and "\nreference [" in fixtures
