"""Files of named arrays: NumPy, MATLAB and HDF5."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from islands.errors import InputError
from islands.io.formats.files import open_bytes
from islands.io.frames import source_of
from islands.io.limits import check_cells
from islands.io.source import Source
from islands.io.spelling import listing, spell_all
from islands.io.target import LABEL_NAME

MATRIX_NAMES = ("x", "data", "features", "fea", "matrix")
FEATURE_NAMES = ("feature_names", "featurenames", "features", "names", "columns", "genes", "gene_names", "var_names")
ROW_NAMES = ("sample_names", "sample_ids", "samples", "row_names", "row_ids", "ids", "obs_names")


def read_numpy(path: Path) -> Source:
    with open_bytes(path) as stream:
        try:
            if stream.read(2) != b"PK":
                stream.seek(0)
                _check_npy(stream)
                array = np.load(stream, allow_pickle=False)
                return source_of(array[:, None] if array.ndim == 1 and not array.dtype.names else array)
            stream.seek(0)
            archive = np.load(stream, allow_pickle=False)
            for member in archive.zip.namelist():
                _check_npy(archive.zip.open(member))
            if {"format", "shape", "data"} <= set(archive):
                stream.seek(0)
                source = source_of(sparse.load_npz(stream))
                source.targets = []
                return source
            return _from_arrays(dict(archive))
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise InputError(
                "It holds pickled objects, which are unsafe to load. Save text with astype(str)."
            ) from None


def _check_npy(stream: Any) -> None:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    check_cells(prod(read_header(stream)[0]))
    stream.seek(0)


def read_matlab(path: Path) -> Source:
    from scipy.io.matlab import matfile_version

    from islands.io.formats.matlab import variables_in

    with open_bytes(path) as stream:
        return read_hdf5(path) if matfile_version(stream)[0] == 2 else _from_arrays(variables_in(stream))


def read_hdf5(path: Path) -> Source:
    import h5py

    from islands.io.formats import hdf5

    with open_bytes(path) as stream, h5py.File(stream) as file:
        return hdf5.anndata_in(file) if "obs" in file and "var" in file else _from_arrays(hdf5.arrays_in(file))


def _from_arrays(arrays: dict[str, Any]) -> Source:
    """The matrix is the features; vectors name its columns and rows, or label the rows. None is an unread array."""
    shaped = {
        name: array
        for name, array in arrays.items()
        if array is not None and array.ndim in (1, 2) and 0 not in array.shape
    }
    tables = [name for name, array in shaped.items() if array.dtype.names or (array.ndim == 2 and min(array.shape) > 1)]
    if (chosen := _features_among(shaped, tables)) is None:
        raise InputError(
            f"It is not clear which array holds the features; the file has {listing(arrays, 12) or 'none'}. "
            "Save one matrix as X, with a row for each sample, and the labels as y."
        )
    matrix = shaped.pop(chosen)
    vectors = {
        name: spell_all(np.ravel(array.toarray() if sparse.issparse(array) else array))
        for name, array in shaped.items()
        if name not in tables
    }
    labels = _label_names(vectors, matrix.shape, [name for name, array in arrays.items() if array is None])
    if labels and len(vectors[labels[0]]) != matrix.shape[0]:
        matrix = matrix.T
    source = source_of(matrix)
    if names := _take(vectors, FEATURE_NAMES, len(source.names)):
        source.rename(names)
    source.row_ids = _take(vectors, ROW_NAMES, source.rows)
    source.traits = {name: cells for name, cells in vectors.items() if len(cells) == source.rows}
    if source.traits or any(name != chosen and name.count("/") <= chosen.count("/") for name in tables):
        source.targets = [name for name in labels if name in source.traits] or list(source.traits)
    return source


def _features_among(arrays: dict[str, Any], tables: list[str]) -> str | None:
    """The likeliest array, unless two are equally likely."""
    named = [
        name
        for name, array in arrays.items()
        if _base(name) in MATRIX_NAMES and array.ndim == 2 and max(array.shape) > 1
    ]
    lengths = {max(array.shape) for name, array in arrays.items() if _is_label(name)} - {1}

    def doubts(name: str) -> tuple[int, ...]:
        is_unrelated = "/" in name and lengths and lengths.isdisjoint(arrays[name].shape)  # as options.data may be
        known = MATRIX_NAMES.index(_base(name)) if name in named else len(MATRIX_NAMES)
        is_text = arrays[name].dtype.kind in "OSU"
        return bool(is_unrelated), name not in named, name not in tables, name.count("/"), known, is_text

    ranked = sorted({*named, *tables}, key=doubts)
    return ranked[0] if ranked and all(doubts(name) > doubts(ranked[0]) for name in ranked[1:]) else None


def _is_label(name: str) -> bool:
    return bool(LABEL_NAME.fullmatch(_base(name))) or _base(name) == "gnd"


def _label_names(vectors: dict[str, np.ndarray], shape: tuple[int, ...], unread: list[str]) -> list[str]:
    """The vectors that are named like labels and fit a side of the matrix."""
    labels = [name for name, cells in vectors.items() if _is_label(name) and (len(cells) > 1 or 1 in shape)]
    if fitting := [name for name in labels if len(vectors[name]) in shape]:
        return fitting
    if labels:
        raise InputError(
            f"{labels[0]!r} has {len(vectors[labels[0]]):,} labels, but the features have the shape {shape}. "
            "Save one label for each sample."
        )
    if lost := list(filter(_is_label, unread)):
        raise InputError(
            f"{lost[0]!r} is of a type that only MATLAB reads, such as string or categorical. "
            "Save the labels as numbers, or as cellstr(labels)."
        )
    return []


def _base(name: str) -> str:
    return name.rpartition("/")[2].lower()


def _take(vectors: dict[str, np.ndarray], known: tuple[str, ...], length: int) -> list[str] | None:
    found = [name for name, cells in vectors.items() if _base(name) in known and len(cells) == length]
    return vectors.pop(found[0]).tolist() if found else None
