"""A warm process that waits for the next command, so that its tokenizers need not load again.

It waits behind a socket in its private folder, for as long as a small file, its note, names that
folder. Removing or replacing the note ends it.
"""

import os
import socket
import stat
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LOOK_SECONDS = 1


@dataclass(frozen=True)
class Standby:
    note: str
    """The path of the note."""
    key: str
    """A digest of all that the process has loaded. Only a command with the same one gets it."""
    seconds: float
    """How long it waits."""

    def announce(self, home: Path) -> None:
        """Let the warm process of `home` wait, and no earlier one."""
        Path(self.note).parent.mkdir(parents=True, exist_ok=True)
        Path(self.note).write_bytes(bytes(home))

    def dismiss(self) -> None:
        Path(self.note).unlink(missing_ok=True)

    def call(self) -> tuple[socket.socket, Path] | None:
        """A connection to the waiting process, and its folder."""
        connection = socket.socket(socket.AF_UNIX)
        with suppress(OSError, ValueError):
            home = self._home()
            found = home.lstat()  # Once it has ended, another user could take its folder's name.
            if found.st_uid == os.getuid() and stat.S_ISDIR(found.st_mode):
                connection.connect(self._door(home))
                return connection, home
        connection.close()
        return None

    def wait(self, home: Path, client: socket.socket) -> socket.socket | None:
        """In the warm process of `home`, see `client` off, and give the next if one comes."""
        with suppress(OSError), client, socket.socket(socket.AF_UNIX) as door:
            door.bind(self._door(home))
            try:
                door.listen(0)
                door.settimeout(_LOOK_SECONDS)
                client.close()
                deadline = time.monotonic() + self.seconds
                while time.monotonic() < deadline and self._home() == home:
                    with suppress(TimeoutError):
                        return door.accept()[0]
            finally:
                Path(self._door(home)).unlink()
        return None

    def _home(self) -> Path:
        return Path(os.fsdecode(Path(self.note).read_bytes()))

    def _door(self, home: Path) -> str:
        return str(home / self.key[:16])
