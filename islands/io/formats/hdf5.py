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
    arrays = {}

    def collect(name: str, node: h5py.HLObject) -> None:
        if "MATLAB_sparse" in node.attrs:
            shape = int(node.attrs["MATLAB_sparse"]), len(node["jc"]) - 1
            arrays[name] = sparse.csc_array(tuple(_whole(node[part]) for part in ("data", "ir", "jc")), shape=shape)
        elif isinstance(node, h5py.Dataset) and not name.startswith("#") and node.ndim in (1, 2):
            arrays[name] = _matlab_array(node) if "MATLAB_class" in node.attrs else _whole(node)

    file.visititems(collect)
    return arrays


def _whole(dataset: h5py.Dataset) -> np.ndarray:
    check_cells(dataset.size)
    return dataset[()]


def _matlab_array(dataset: h5py.Dataset) -> np.ndarray:
    array, kind = _whole(dataset).T, spell(dataset.attrs["MATLAB_class"])
    if kind == "char":
        return np.array(["".join(map(chr, row)) for row in np.atleast_2d(array)])
    if kind == "cell":
        cells = [_matlab_array(dataset.file[reference]).flat[0] for reference in array.flat]
        return np.array(cells, dtype=object).reshape(array.shape)
    return array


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
