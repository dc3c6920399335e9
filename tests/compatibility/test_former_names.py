"""Every module of release ab642f1 still imports, wherever its code has gone."""

import importlib
from pathlib import Path

import pytest

from jeton.former_names import MOVED, RENAMED

RELEASED = Path(__file__).with_name("version1").joinpath("modules.txt").read_text().split()


@pytest.mark.parametrize("name", sorted({*RELEASED, *(f"jeton.{name}" for name in MOVED)}))
def test_a_module_imports_with_its_former_names(name):
    module = importlib.import_module(name)
    assert module.__name__ == name
    for old, new in RENAMED.get(name.removeprefix("jeton."), {}).items():
        assert getattr(module, old) is getattr(module, new)
