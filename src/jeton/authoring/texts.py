"""Whether a lab's texts can serve, as its optional `tests/hidden/<lab>/texts.py` judges them."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from jeton.authoring.frozen import Frozen
from jeton.authoring.student_folder import copy_data, write_kit
from jeton.course import Workspace


def source_text_faults(workspace: Workspace, lab: str) -> list[str]:
    """Of the texts that a first release, or one with new data, would take."""
    with tempfile.TemporaryDirectory(prefix="jeton-texts-") as name:
        files = Path(name, "files")
        copy_data(workspace, lab, files)
        if not (workspace.checks(lab) / "texts.py").is_file():
            return []
        seed, variants = f"{workspace.cohort.seed}/{lab}", workspace.lab(lab).variants
        settings = {"seed": seed, "variants": variants, "tokenizers": {}}
        write_kit(workspace, lab, files, Frozen({"lab.json": json.dumps(settings).encode()}))
        return text_faults(workspace, lab, files)


def text_faults(workspace: Workspace, lab: str, files: Path) -> list[str]:
    """Of the texts in the students' folder `files`."""
    if not (judge := workspace.checks(lab) / "texts.py").is_file():
        return []
    notebook = workspace.source(lab) / f"{lab}.ipynb"
    command = [
        sys.executable,
        "-BPm",
        "jeton.authoring.text_trial",
        *map(str, [judge, notebook, files]),
    ]
    seconds = 6 * workspace.course.limits.cpu_seconds
    try:
        done = subprocess.run(command, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        return [f"`{workspace.shown(judge)}` or a cell that it reads ran for over {seconds:g} s."]
    if done.returncode:
        cause = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
        return [f"`{workspace.shown(judge)}` could not try the texts of `{lab}`: {cause}"]
    own = workspace.cohort.texts.get(lab, {})
    return [
        f"`{own.get(name, f'source/{lab}/data/{name}')}` cannot serve as `{name}` of `{lab}`: {why}"
        for name, why in json.loads(done.stdout).items()
    ]
