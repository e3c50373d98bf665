"""A tree of plain values as an HDF5 file, written so that a crash leaves the last good one."""

import errno
import glob
import hashlib
import io
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from islands.errors import InputError
from islands.results import upgrade

Tree = dict[str, Any]  # a dict is a group, an array a dataset, and a number or a text an attribute
FORMAT, FORMAT_VERSION = "islands", 2
_SIGNATURE = b"\x89HDF\r\n\x1a\n\x02\x08"  # with the superblock of HDF5 1.8, and addresses of 8 bytes
_END_ADDRESS = slice(28, 36)  # in that superblock


def _write_group(group: h5py.Group, tree: Tree) -> None:
    for name, value in tree.items():
        if isinstance(value, dict):
            _write_group(group.create_group(name, track_order=True), value)
        elif not isinstance(value, np.ndarray):
            group.attrs[name] = value
        elif value.dtype.kind in "OU":
            texts = [text.replace("\0", "\ufffd").encode(errors="replace") for text in value.tolist()]
            group.create_dataset(name, data=np.array(texts, object), dtype=h5py.string_dtype())
        else:
            is_chunked = value.ndim > 0 and value.size > 0
            packing = {"compression": "gzip", "compression_opts": 1} if value.nbytes > 1 << 16 else {}
            group.create_dataset(name, data=value, fletcher32=is_chunked, **packing)


def _read_group(group: h5py.Group) -> Tree:
    tree = {name: value.item() if isinstance(value, np.generic) else value for name, value in group.attrs.items()}
    for name, member in group.items():
        if isinstance(member, h5py.Group):
            tree[name] = _read_group(member)
        else:
            tree[name] = np.asarray(member.asstr()[()] if h5py.check_string_dtype(member.dtype) else member[()])
    return tree


def _partial(real: Path, token: str) -> Path:
    return real.with_name(f".{real.name}.{token}.partial")


def remove_partials(real: Path) -> None:
    """What writers of this file left when they were killed."""
    for partial in glob.glob(str(_partial(Path(glob.escape(str(real))), "?" * 8))):
        with suppress(OSError):
            os.unlink(partial)


def replace_file(path: Path, content: bytes | memoryview | Iterator[bytes]) -> None:
    """Write beside the file, sync, and rename. Each write has a file of its own, since locks may not work."""
    real = path.resolve()
    partial = _partial(real, secrets.token_hex(4))
    try:
        with partial.open("xb") as file:
            file.writelines(content if isinstance(content, Iterator) else [content])
            file.flush()
            os.fsync(file.fileno())
        partial.replace(real)
    except OSError as error:
        kept = " The file that was there is unchanged." if os.path.isfile(path) else ""
        advice = "Free some space, or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Choose"
        raise InputError(f"Cannot write {path}: {error.strerror}.{kept} {advice} another --out.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write(path: Path, tree: Tree) -> None:
    image = io.BytesIO()
    with h5py.File(image, "w", libver=("v108", "v108")) as file:
        _write_group(file, {"format": FORMAT, "format_version": FORMAT_VERSION} | tree)
    image.seek(0, io.SEEK_END)
    image.write(hashlib.sha256(image.getbuffer()).digest())
    replace_file(path, image.getbuffer())


def _check_seal(stream: BinaryIO) -> None:
    """HDF5 has no checksum for texts, so a digest follows its last byte. Tools that edit the file drop the digest."""
    head, size = stream.read(_END_ADDRESS.stop), os.fstat(stream.fileno()).st_size
    end = int.from_bytes(head[_END_ADDRESS], "little")
    if head.startswith(_SIGNATURE) and size == end + hashlib.sha256().digest_size:
        stream.seek(0)
        if hashlib.sha256(stream.read(end)).digest() != stream.read():
            raise ValueError("its checksum is wrong")


def read(path: Path) -> Tree:
    try:
        with path.open("rb") as stream:
            _check_seal(stream)
            with h5py.File(stream) as file:
                version = int(file.attrs["format_version"]) if str(file.attrs.get("format")) == FORMAT else None
                tree = _read_group(file) if version in (1, FORMAT_VERSION) else {}
        tree = upgrade.from_version_1(tree) if version == 1 else tree
    except FileNotFoundError, IsADirectoryError, NotADirectoryError:
        raise InputError(
            f"There is no result file {path}. Give the name that islands printed; it exists from the first epoch on."
        ) from None
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Ask its owner for access.") from None
    except (OSError, KeyError, RuntimeError, ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"{path} is damaged, or is not a result file ({error}). Give one that `islands run` wrote."
        ) from None
    if version is None:
        raise InputError(f"{path} is an HDF5 file, but not a result. Give one that `islands run` wrote.")
    if not tree:
        raise InputError(
            f"{path} has format version {version}, and this islands reads up to {FORMAT_VERSION}. Upgrade islands."
        )
    return tree


def as_table(rows: list[Tree]) -> Tree:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]} if rows else {}


def ragged(rows: list[Any], dtype: Any = np.int32) -> Tree:
    """Rows of different lengths: row i is values[starts[i]:starts[i + 1]]."""
    values = np.concatenate([np.empty(0, dtype), *(np.asarray(row, dtype).ravel() for row in rows)])
    return {"values": values, "starts": np.cumsum([0, *(np.size(row) for row in rows)])}


def unragged(tree: Tree) -> list[np.ndarray]:
    return np.split(tree["values"], tree["starts"][1:])[:-1]


def column_names(tree: Tree) -> np.ndarray:
    """The table's own, where `features` has the name of a feature that several of them make up."""
    names = tree["features"]["name"].copy()
    names[tree["together"]["column"]] = tree["together"]["name"]
    return names
