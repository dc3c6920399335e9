"""Which files a notebook's process may read and write, enforced by Linux's Landlock."""

import os
import site
import struct
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from jeton.sandbox.linux import call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_MOVE, _TRUNCATE = 1 << 13, 1 << 14
_READ = _READ_FILE | _READ_DIR
_WRITE = _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MOVE | _TRUNCATE

_SYSTEM = [
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/usr/share/fonts", "/usr/share/zoneinfo", "/etc/localtime", "/etc/mime.types"),
    *("/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
]


def libraries() -> list[Path]:
    """Return the paths that Python needs to go on importing.

    Its whole prefix would include `share/`, which holds the course.
    """
    python = [sysconfig.get_path("stdlib"), *site.getsitepackages(), f"{sys.base_prefix}/lib"]
    return [Path(path).resolve() for path in [*python, *_SYSTEM] if Path(path).exists()]


def restrict(readable: Iterable[Path], scratch: Path) -> None:
    """Let this process read only `readable` and `scratch`, and write only `scratch`, for good."""
    version = call("syscall", _CREATE_RULESET, None, 0, 1)
    handled = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    rules = [(path, _READ) for path in readable]
    for path, access in [*rules, (scratch, _READ | _WRITE), (Path(os.devnull), _READ | _WRITE)]:
        if not path.is_dir():
            access &= _READ_FILE | _WRITE_FILE | _TRUNCATE
        descriptor = os.open(path, os.O_PATH)
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", access & handled, descriptor), 0)
        os.close(descriptor)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
