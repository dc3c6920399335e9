"""What is unsafe in a zip, told from its index alone. Whatever opens one asks here."""

import mmap
import re
import stat
import unicodedata
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

_ENTRY_MARK = re.compile(b"PK\x01\x02")
_PASSWORD, _UTF8_NAMES = 0x1, 0x800


@dataclass(frozen=True)
class ZipMember:
    info: zipfile.ZipInfo

    @property
    def name(self) -> str:
        """Its path, with `/` between the parts even if Windows wrote it."""
        return self.info.filename.replace("\\", "/")

    @property
    def mended_name(self) -> str:
        """macOS writes UTF-8 names without saying so, and with their accents apart."""
        name = self.name
        if not self.info.flag_bits & _UTF8_NAMES:
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        return unicodedata.normalize("NFC", name)

    @property
    def absolute(self) -> bool:
        return self.name.startswith("/")

    @property
    def leads_out(self) -> bool:
        return self.absolute or ".." in self.name.split("/")

    @property
    def link(self) -> bool:
        return stat.S_ISLNK(self.info.external_attr >> 16)

    @property
    def locked(self) -> bool:
        return bool(self.info.flag_bits & _PASSWORD)

    @property
    def unbounded(self) -> bool:
        """Whether Python would unpack it whole, whatever size the zip declares."""
        return self.info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def zip_members(archive: zipfile.ZipFile) -> list[ZipMember]:
    return [ZipMember(info) for info in archive.infolist()]


def may_unpack_past(archive: zipfile.ZipFile, megabytes: float) -> bool:
    members = zip_members(archive)
    declared = sum(member.info.file_size for member in members)
    return declared > megabytes * 1e6 or any(member.unbounded for member in members)


def has_more_entries(path: Path, limit: int) -> bool:
    """Count a zip's entries by their mark: `zipfile` would read millions before it told."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return sum(1 for _ in islice(_ENTRY_MARK.finditer(content), limit + 1)) > limit
