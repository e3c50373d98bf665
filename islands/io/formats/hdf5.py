"""What HDF5 files hold: plain arrays, MATLAB 7.3 variables or an AnnData object.

AnnData's layout is read directly: its library loads every layer and embedding, and holds pandas back to version 2.
"""

from typing import Any

import h5py
import numpy as np
from scipy import sparse

from islands.errors import InputError
from islands.io.limits import check_cells
from islands.io.source import Source, from_matrix
from islands.io.spelling import spell, spell_all


def arrays_in(file: h5py.File) -> dict[str, Any]:
    if "pandas_type" in file.attrs or any("pandas_type" in node.attrs for node in file.values()):
        raise InputError("pandas' HDF5 layout relies on pickles, which are unsafe to load. Save it with to_parquet.")
    if str(file.attrs.get("format")) == "islands":
        raise InputError("This is a result file, not a table. Look at it with `islands show`, or name the table.")
    arrays: dict[str, Any] = {}

    def collect(name: str, node: h5py.HLObject) -> None:
        if name.startswith("#"):  # the contents of MATLAB's cells and objects
            return
        if "MATLAB_sparse" in node.attrs:
            if "data" in node:  # absent where all cells are zero
                shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
                parts = tuple(_whole(node[part]) for part in ("data", "ir", "jc"))
                arrays[name] = sparse.csc_array(parts, shape=shape)
        elif isinstance(node, h5py.Dataset) and node.ndim in (1, 2):
            if "MATLAB_class" in node.attrs:
                arrays[name] = _matlab_array(node)
            elif not h5py.check_ref_dtype(node.dtype):  # a field of an array of structs
                arrays[name] = _whole(node)

    file.visititems(collect)
    return arrays


def _whole(dataset: h5py.Dataset) -> np.ndarray:
    check_cells(dataset.size)
    return dataset[()]


def _matlab_array(node: h5py.HLObject) -> np.ndarray | None:
    """None for a struct, an object, complex numbers, or a cell array that holds more than single values."""
    if not isinstance(node, h5py.Dataset) or "MATLAB_object_decode" in node.attrs or node.dtype.names:
        return None
    if node.attrs.get("MATLAB_empty"):  # the data are then its dimensions
        return np.empty(0)
    array, kind = _whole(node).T, spell(node.attrs.get("MATLAB_class"))
    if kind == "char":
        return np.array(["".join(map(chr, row)) for row in array]) if array.ndim == 2 else None
    if kind != "cell":
        return array
    cells = []
    for reference in array.flat:
        cell = _matlab_array(node.file[reference])
        if cell is None or cell.size > 1:
            return None
        cells.append(cell.item() if cell.size else "")
    return np.array(cells, dtype=object).reshape(array.shape)


def anndata_in(file: h5py.File) -> Source:
    if not isinstance(file["obs"], h5py.Group):
        raise InputError("This AnnData file has the layout of before version 0.7. Load and save it with anndata.")
    if "X" not in file:
        raise InputError("The AnnData object has no X. Copy the layer that you want into X and save it again.")
    obs, var = file["obs"], file["var"]
    source = from_matrix(_matrix(file["X"]), _column(var, spell(var.attrs["_index"])).tolist())
    source.row_ids = _column(obs, spell(obs.attrs["_index"])).tolist()
    if source.numbers.shape != (len(source.row_ids), len(source.names)):
        raise InputError("X does not have a row for each of obs and a column for each of var. Save the object again.")
    source.traits = {name: _column(obs, name) for name in spell_all(np.ravel(obs.attrs["column-order"]))}
    source.targets = list(source.traits)
    return source


def _matrix(node: h5py.HLObject) -> np.ndarray | sparse.sparray:
    if isinstance(node, h5py.Dataset):
        return _whole(node)
    layout = sparse.csr_array if spell(node.attrs["encoding-type"]) == "csr_matrix" else sparse.csc_array
    matrix = layout(
        tuple(_whole(node[part]) for part in ("data", "indices", "indptr")), shape=tuple(node.attrs["shape"])
    )
    matrix.check_format()
    return matrix


def _column(frame: h5py.Group, name: str) -> np.ndarray:
    node = frame[name]
    if isinstance(node, h5py.Dataset):
        if "categories" not in node.attrs:
            return spell_all(node[()])
        codes, categories = node[()], spell_all(frame.file[node.attrs["categories"]][()])
    elif "codes" in node:
        codes, categories = node["codes"][()], _column(node, "categories")
    else:
        return np.where(node["mask"][()], "", spell_all(node["values"][()]))
    return np.append(categories, "")[codes]  # -1 is missing
