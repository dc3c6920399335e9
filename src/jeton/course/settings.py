"""What `course_config.py` may say, and how it is read."""

import difflib
import runpy
import traceback
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from jeton.course.times import Deadline, Extension, ZoneName, check_clock
from jeton.errors import UsageError

CONFIG_FILE = "course_config.py"

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Protection = Literal["files", "system calls", "memory"]


class Settings(BaseModel):
    """A group of settings, which refuses a name that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _suggest_names(cls, values: Any) -> Any:
        for name in values if isinstance(values, dict) else ():
            if name not in cls.model_fields:
                close = difflib.get_close_matches(str(name), cls.model_fields, 1)
                known = (
                    f"Did you mean `{close[0]}`?"
                    if close
                    else f"It has: {', '.join(cls.model_fields)}."
                )
                raise ValueError(f"{cls.__name__} has no setting `{name}`. {known}")
        return values


class Limits(Settings):
    """What one submission may use. `docs/limits.md` explains each."""

    notebook_mb: float = Field(100, gt=0)
    archive_mb: float = Field(500, gt=0)
    archive_files: int = Field(20_000, gt=0)
    cells: int = Field(2_000, gt=0)
    source_kb: float = Field(2_000, gt=0)
    cpu_seconds: float = Field(10, gt=0)
    total_cpu_seconds: float = Field(300, gt=0)
    wall_seconds: float = Field(1_800, gt=0)
    memory_mb: int = Field(2_048, ge=64)
    disk_mb: float = Field(100, gt=0)
    threads: int = Field(64, ge=1)
    output_kb: float = Field(500, gt=0)
    reply_mb: float = Field(16, ge=1)


class LatePolicy(Settings):
    """The share of the whole score that late work loses at export."""

    percent_per_day: float = Field(0, ge=0, le=100)
    max_percent: float = Field(100, ge=0, le=100)
    grace_minutes: int = Field(0, ge=0)


class Lab(Settings):
    """One lab. Without `tokenizers`, it uses those of the cohort."""

    variants: int = Field(8, ge=1, le=100)
    tokenizers: list[str] | None = None


class Cohort(Settings):
    """One class of students, with its own releases and gradebook."""

    roster: Path
    seed: int | str
    tokenizers: list[str]
    tokenizer_folders: dict[str, Path] = {}
    texts: dict[str, dict[str, Path]] = {}
    language: Literal["en", "fr"] = "en"
    timezone: ZoneName | None = None
    deadlines: dict[str, Deadline] = {}
    extensions: dict[str, dict[str, Extension]] = {}
    late_policy: LatePolicy = LatePolicy()
    exchange: Path | None = None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone or "UTC")

    @model_validator(mode="after")
    def _times_are_clear(self) -> Self:
        if self.deadlines and self.timezone is None:
            raise ValueError('`deadlines` needs a time zone, such as `timezone="Europe/Paris"`.')
        for lab in self.extensions:
            if lab not in self.deadlines:
                raise ValueError(f"`extensions` names `{lab}`, which is not in `deadlines`.")
        for lab, due in self.deadlines.items():
            for time in (due, *self.extensions.get(lab, {}).values()):
                if isinstance(time, datetime):
                    check_clock(time, self.zone)
        return self


class Course(Settings):
    """The whole course."""

    labs: dict[Name, Lab]
    cohorts: dict[Name, Cohort]
    default_cohort: str
    limits: Limits = Limits()
    allow_missing_protections: bool = False
    protections_off: list[Protection] = []

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        if self.default_cohort not in self.cohorts:
            raise ValueError(
                f"`default_cohort` is `{self.default_cohort}`, "
                f"but the cohorts are: {', '.join(self.cohorts)}."
            )
        for name, cohort in self.cohorts.items():
            for setting, labs in [("texts", [*cohort.texts]), ("deadlines", [*cohort.deadlines])]:
                if unknown := [lab for lab in labs if lab not in self.labs]:
                    raise ValueError(
                        f"`{setting}` of the cohort `{name}` names `{unknown[0]}`, "
                        f"but the labs are: {', '.join(self.labs)}."
                    )
        return self


def load_course(root: Path) -> Course:
    """Run `course_config.py` in `root` and return its `course`."""
    path = root / CONFIG_FILE
    if not path.is_file():
        raise UsageError(
            f"There is no `{CONFIG_FILE}` in `{root}`. "
            "Run this in the course folder, or make one with `jeton init DIR`."
        )
    try:
        course = runpy.run_path(str(path)).get("course")
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f", line {lines[-1]}" if lines else ""
        raise UsageError(f"`{CONFIG_FILE}`{place}: {_explain(error)}") from None
    if not isinstance(course, Course):
        raise UsageError(f"`{CONFIG_FILE}` must set `course = Course(...)`.")
    return course


def _explain(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return f"{type(error).__name__}: {error}"
    problems = []
    for problem in error.errors():
        cause = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["loc"]:
            cause = f"`{'.'.join(map(str, problem['loc']))}` of {error.title}: {cause}"
            if problem["type"] not in ("missing", "value_error"):
                cause += f", not {problem['input']!r}"
        problems.append(cause if cause.endswith("?") else f"{cause}.")
    return " ".join(problems)
