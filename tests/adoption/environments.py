"""Clean Python environments, built with uv as a user would."""

import os
import shutil
import subprocess

import pytest


def uv(*arguments, **options):
    program = shutil.which("uv") or pytest.skip("uv is not on the path")
    done = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def environment(folder, python, *requirements):
    """Install into a new environment, and return its folder of programs."""
    try:
        found = uv(
            "python",
            "find",
            "--system",
            "--no-project",
            python,
            env=os.environ | {"PYENV_VERSION": python},
        )
    except AssertionError:
        pytest.skip(f"Python {python} is not installed")
    uv("venv", "--no-project", "--python", found, folder)
    uv("pip", "install", "--no-config", "--python", folder, *requirements)
    return folder / "bin"
