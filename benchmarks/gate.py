"""A first dry run of the gate, and one after each kind of edit. See docs/performance.md."""

import argparse
import ast
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from measure import run

from jeton.authoring.hidden import load_hidden
from jeton.authoring.init import init
from jeton.course import Workspace

Edit = tuple[str, str, Callable[[], None]]
"""Its kind, what it edits, and the function that makes it."""


def edit_paragraph(path: Path) -> None:
    notebook = json.loads(path.read_bytes())
    prose = next(cell for cell in notebook["cells"] if cell["cell_type"] == "markdown")
    prose["source"] = "".join(prose["source"]) + "\n\nOne more sentence."
    path.write_text(json.dumps(notebook), encoding="utf-8")


def edit_mistake(path: Path, number: int) -> None:
    """Add white space to its code: the gate cannot know that this changes nothing."""
    with path.open("a", encoding="utf-8") as file:
        file.write(
            f"\nfor changes in (MISTAKES[{number}].cells, MISTAKES[{number}].edits):\n"
            "    for key in list(changes)[-1:]:\n"
            "        line, end, rest = changes[key].partition('\\n')\n"
            "        changes[key] = f'{line} {end}{rest}' if changes[key] else '\\f'\n"
        )


def edit_check(path: Path, name: str) -> None:
    """Add a statement to its body: the gate cannot know that this changes nothing."""
    tree = ast.parse(path.read_bytes())
    check = next(node for node in tree.body if getattr(node, "name", "") == name)
    assert isinstance(check, ast.FunctionDef)
    check.body.append(ast.Pass())
    path.write_text(ast.unparse(tree), encoding="utf-8")


def edits(workspace: Workspace, lab: str) -> Iterator[Edit]:
    checks = workspace.checks(lab)
    yield "paragraph", "", partial(edit_paragraph, workspace.source(lab) / f"{lab}.ipynb")
    for number, mistake in list(enumerate(load_hidden(checks).mistakes))[::5]:
        yield "mistake", mistake.name, partial(edit_mistake, checks / "mistakes.py", number)
    for path in sorted(checks.glob("test_*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                yield "check", node.name, partial(edit_check, path, node.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lab", nargs="?", default="lab1_bpe")
    parser.add_argument("--every", type=int, default=14, help="edits between two first runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        init(root := Path(scratch, "course"))
        workspace, lab = Workspace.open(root), options.lab
        dry_run = partial(run, root, "jeton", "release", lab, "--dry-run")
        times: dict[str, list[float]] = {"first": []}
        for number, (kind, name, edit) in enumerate(edits(workspace, lab)):
            if number % options.every == 0:  # A machine's speed drifts.
                shutil.rmtree(workspace.folder("state") / "gate", ignore_errors=True)
                times["first"].append(dry_run().seconds)
                print(f"first{times['first'][-1]:>71.2f} s", flush=True)
            edit()
            times.setdefault(kind, []).append(dry_run().seconds)
            print(f"{kind:<10}{name:<60}{times[kind][-1]:6.2f} s", flush=True)
    first = median(times["first"])
    for kind, seconds in times.items():
        middle, worst = median(seconds), max(seconds)
        print(
            f"{kind:<10}{len(seconds):3} runs: median {middle:5.1f} s ({middle / first:.0%}), "
            f"slowest {worst:5.1f} s ({worst / first:.0%})"
        )


if __name__ == "__main__":
    main()
