"""Merging a `.po` catalogue entry by entry, however its lines are wrapped."""

from io import BytesIO, StringIO

from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, read_po, write_po

from jeton.authoring.upgrade.merging import Clash, Merged, interleave


def merge_catalogues(base: str, yours: str, new: str) -> Merged:
    """Raises ValueError if `yours` is not a catalogue."""
    try:
        catalogues = [read_po(StringIO(text), abort_invalid=True) for text in (base, yours, new)]
    except PoFileError as error:
        raise ValueError(str(error)) from error
    old, mine, ours = map(_entries, catalogues)
    merged, clashes = catalogues[1], []  # The header stays the instructor's.
    for message in mine.values():
        merged.delete(message.id, message.context)
    for key in interleave(list(ours), list(mine)):
        was, left, right = (_wording(side.get(key)) for side in (old, mine, ours))
        if len({was, left, right}) == 3:
            clashes.append(Clash(f"the translation of: {key[1]}", was, left, right))
        chosen = ours.get(key) if left == was else mine.get(key)
        if chosen is not None or (key not in old and (chosen := mine.get(key)) is not None):
            chosen.flags &= {"fuzzy"}
            merged[chosen.id] = chosen
    content = BytesIO()
    merged.charset = "utf-8"
    write_po(content, merged, width=100)
    return Merged(content.getvalue().decode(), clashes)


def _entries(catalogue: Catalog) -> dict[tuple[str | None, str], Message]:
    return {(message.context, str(message.id)): message for message in catalogue if message.id}


def _wording(message: Message | None) -> str:
    """What a translator wrote. An entry that waits for its translation is as good as absent."""
    if message is None:
        return ""
    remarks = [*message.user_comments, *(["fuzzy"] if message.fuzzy else [])]
    return "".join(f"# {remark}\n" for remark in remarks) + str(message.string or "")
