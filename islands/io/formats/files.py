"""Opening files, compressed or not, and turning what goes wrong into a message."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from islands.errors import InputError, explaining_memory

HEAD_CHARACTERS = 1_000_000
ENCODING_ADVICE = (
    "Name its encoding in data.encoding, such as cp1252 for a CSV file from Excel on Windows or utf-16 for its "
    "Unicode text, or save it as UTF-8."
)


def _only_member(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InputError(f"The archive holds {len(members)} files. Unpack it and name the table.")
    return archive.open(members[0])


UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
}


@dataclass(frozen=True)
class Head:
    """The start of a text file."""

    path: Path
    encoding: str
    lines: list[str]  # the first that are not blank
    share: float  # about how much of the file they are

    @contextmanager
    def open(self, errors: str = "strict") -> Iterator[IO[str]]:
        with open_bytes(self.path) as stream:
            yield io.TextIOWrapper(stream, self.encoding, errors)


def suffix_of(path: Path) -> str:
    """In lower case, and looking past the compression."""
    return (path.with_suffix("") if path.suffix.lower() in UNPACKERS else path).suffix.lower()


def _unpacked(path: Path, raw: IO[bytes]) -> IO[bytes]:
    unpack = UNPACKERS.get(path.suffix.lower())
    return unpack(raw) if unpack else raw


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as raw, _unpacked(path, raw) as stream:
        yield stream


def head_of(path: Path, encoding: str) -> Head:
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding  # Excel starts UTF-8 with a mark
    with path.open("rb") as raw, io.TextIOWrapper(_unpacked(path, raw), codec, "replace") as stream:
        text = stream.read(HEAD_CHARACTERS) + stream.readline(HEAD_CHARACTERS)
        share = raw.tell() / path.stat().st_size
    if text.count("\0") + text.count("\N{REPLACEMENT CHARACTER}") > len(text) / 10:
        raise InputError(f"This is not {encoding.upper()} text, nor a format that its name reveals. {ENCODING_ADVICE}")
    if not text.strip():
        raise InputError("The file is empty. Export the table again.")
    return Head(path, codec, [line for line in text.split("\n") if line.strip()], share)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside becomes an InputError that names the file."""
    try:
        if path.is_dir():
            raise InputError("This is a directory. Name a file in it.")
        if path.stat().st_size == 0:
            raise InputError(
                "The file is empty. Export the table again." if path.is_file() else "Save it as a file first."
            )
        with explaining_memory():
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the name and the folder.") from None
    except PermissionError:
        raise InputError(f"{path}: you may not read this file. Check its permissions.") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "").upper().replace("CHARMAP", "") or "in the job's encoding"
        raise InputError(f"{path}: the text is not {encoding}. {ENCODING_ADVICE}") from None
    except Exception as error:  # each library has its own exceptions for a damaged file
        reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{path}: the file is damaged, cut short or not what its name says ({reason}). Download or save it again."
        ) from error
