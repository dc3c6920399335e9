"""The files around the students' notebook: data, labkit, settings, requirements and README."""

import ast
import json
import shutil
from importlib import metadata
from pathlib import Path

from jeton import labkit
from jeton.course import Workspace
from jeton.course.messages import DECIMAL_MARKS, tool_catalogue
from jeton.course.templates import templates
from jeton.errors import UsageError
from jeton.grading.frozen.bundle import Bundle
from jeton.grading.notebook.cells import Cell
from jeton.release.frozen import Frozen
from jeton.release.messages import literal_arguments
from jeton.release.pins import pin_tokenizers

CLUTTER = shutil.ignore_patterns(".*", "__pycache__")
_PREPARED = {"labkit.py", "lab.json", "tokenizers"}
_EXACT = ["transformers", "tokenizers"]  # Counts depend on these.


def write_kit(workspace: Workspace, lab: str, files: Path, frozen: Frozen | None = None) -> None:
    """Write `labkit.py` and its `lab.json`. A `frozen` release keeps its seed and tokenizers."""
    kit = Path(labkit.__file__)
    shutil.copyfile(kit, files / kit.name)
    settings = (
        frozen.settings
        if frozen
        else {
            "version": 1,
            "seed": f"{workspace.cohort.seed}/{lab}",
            "variants": workspace.lab(lab).variants,
            "tokenizers": pin_tokenizers(workspace, lab, files),
        }
    )
    language = workspace.cohort.language
    catalogue = tool_catalogue(language)
    messages = {
        text: catalogue[text] for text in literal_arguments(kit, "_say") if text in catalogue
    }
    settings = settings | {"decimal_mark": DECIMAL_MARKS[language], "messages": messages}
    (files / "lab.json").write_text(json.dumps(settings, indent=1), encoding="utf-8")


def copy_data(workspace: Workspace, lab: str, files: Path) -> None:
    """Copy what stands beside the instructor's notebook, then the cohort's own texts over it."""
    source = workspace.source(lab)

    def left_out(folder: str, names: list[str]) -> set[str]:
        return CLUTTER(folder, names) | (
            {f"{lab}.ipynb", *_PREPARED} if Path(folder) == source else set()
        )

    shutil.copytree(source, files, ignore=left_out, copy_function=shutil.copyfile)
    known = sorted(path.name for path in (files / "data").glob("*"))
    for name, path in workspace.cohort.texts.get(lab, {}).items():
        setting = f"`course_config.py`: `texts` of the cohort `{workspace.name}`"
        if name not in known:
            raise UsageError(f"{setting} replaces `{name}`, but `{lab}` has: {', '.join(known)}.")
        try:
            text = (workspace.root / path).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise UsageError(
                f"{setting} names `{path}`, which cannot be read as UTF-8: {error}"
            ) from None
        (files / "data" / name).write_text(text, encoding="utf-8")


def imported_modules(cells: list[Cell]) -> list[str]:
    """The modules that a notebook imports, itself or through `labkit.plot`."""
    modules = (
        {"matplotlib.pyplot"} if any("labkit.plot" in cell.source for cell in cells) else set()
    )
    for node in (node for cell in cells if cell.code for node in ast.walk(cell.tree)):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.add(node.module)
    return sorted(modules)


def libraries(files: Path, imports: list[str]) -> list[str]:
    """The distributions that the lab's code runs on."""
    providers = metadata.packages_distributions()
    needed = {name for module in imports for name in providers.get(module.split(".")[0], [])}
    return sorted(needed.union(_EXACT if Bundle(files.parent).settings["tokenizers"] else []))


def write_instructions(
    workspace: Workspace, lab: str, files: Path, title: str, used: list[str]
) -> None:
    """Write `requirements.txt` and `README.md`."""
    tokenizers = Bundle(files.parent).settings["tokenizers"]
    versions = {name: metadata.version(name) for name in sorted({"jupyterlab", "ipykernel", *used})}
    lines = [f"{n}=={v}" if n in _EXACT else f"{n}>={v.split('.')[0]}" for n, v in versions.items()]
    (files / "requirements.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    page = templates("jeton.release", workspace.cohort.language).get_template("README.md")
    text = page.render(
        title=title, lab=lab, tokenizers=tokenizers, seconds=workspace.course.limits.cpu_seconds
    )
    (files / "README.md").write_text(text, encoding="utf-8")
