"""Each name in the package stands for one idea."""

import re
from collections import defaultdict

from courses import REPOSITORY


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in (REPOSITORY / "src").rglob("*.py"):
        for name in re.findall(r"^class (\w+)", path.read_text("utf-8"), re.MULTILINE):
            homes[name].append(str(path.relative_to(REPOSITORY)))
    assert "Workspace" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
