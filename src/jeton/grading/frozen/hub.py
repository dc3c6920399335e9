"""Getting a tokenizer's files from Hugging Face, and saying soon and plainly when that fails."""

from contextlib import suppress
from pathlib import Path

from jeton import labkit

_PATIENCE_SECONDS = 5


class HubUnreachable(Exception):
    """The hub gave no answer, which differs from refusing a name."""


def cached_folder(name: str, revision: str | None = None) -> tuple[Path | None, bool]:
    """Where the hub's cache has `tokenizer.json`, and whether no other file can be missing."""
    import huggingface_hub

    found = huggingface_hub.try_to_load_from_cache(name, "tokenizer.json", revision=revision)
    if not isinstance(found, str):
        return None, False
    folder, wanted = Path(found).parent, set(labkit.TOKENIZER_FILES)
    with suppress(Exception):  # Only a recent client keeps the list of a model's files.
        listed = huggingface_hub.get_cached_repo_tree(name, revision=folder.name)
        wanted &= {file.path for file in listed}
    return folder, all((folder / file).is_file() for file in wanted)


def fetch(name: str, revision: str | None) -> Path:
    """Complete the cache. One short request goes first, as a download retries for minutes."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    url = hf_hub_url(name, "tokenizer.json", revision=revision)
    try:
        get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS)
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise
    except errors.EntryNotFoundError:
        pass  # The caller says what to do about a model with no `tokenizer.json`.
    except Exception as error:
        raise HubUnreachable(cause_of(error)) from error
    return labkit.download(name, revision, complete=True)


def cause_of(error: Exception) -> str:
    """What the hub's client said, on one line."""
    said = " ".join(str(error).split())[:400]
    return said if isinstance(error, HubUnreachable) else f"{type(error).__name__}: {said}"
