"""LIBSVM (svmlight) files. The feature with index 7 is named x7."""

import io
import re

import numpy as np
from scipy import sparse

from islands.errors import InputError
from islands.io.formats.files import Head
from islands.io.limits import check_cells, check_shape
from islands.io.source import Source, from_matrix
from islands.io.spelling import spell_all

MANY_INDICES = 200_000  # each feature costs time and memory, even without a value
ROW = re.compile(r"\s*[^\s;]+(\s+qid:\d+)?(\s+\d+:[-+.\deEnaifNI]+(?!\S))+\s*(#.*)?")


def is_libsvm(head: Head) -> bool:
    lines = [line for line in head.lines[:20] if len(line.split(maxsplit=1)) > 1 and not line.startswith("#")]
    return bool(lines) and bool(ROW.fullmatch(lines[0]))


def read_libsvm(head: Head) -> Source:
    from sklearn.datasets import load_svmlight_file

    check_cells(sum(line.count(":") for line in head.lines) / head.share)
    with head.open() as stream:
        content = io.BytesIO(stream.read().encode())
    try:
        # Guessing the first index would shift the columns between a training file and a new one.
        matrix, labels = load_svmlight_file(content, zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"Each LIBSVM line must be one number as the label, then index:value pairs in rising order ({error})."
        ) from None
    check_shape(len(labels), matrix.shape[1], matrix.nnz)
    is_mostly_unused = matrix.shape[1] > max(MANY_INDICES, matrix.nnz)
    first = int(matrix.indices.min(initial=1) > 0)
    indices = np.unique(matrix.indices) if is_mostly_unused else np.arange(first, matrix.shape[1])
    cells = matrix.data, indices.searchsorted(matrix.indices).astype(np.int32), matrix.indptr
    source = from_matrix(sparse.csr_array(cells, (len(labels), len(indices))), [f"x{at}" for at in indices.tolist()])
    if is_mostly_unused:
        source.notes.append(f"Of the indices up to {indices[-1]:,}, the {len(indices):,} with a value are features.")
    source.traits, source.targets, source.implied_zeros = {"label": spell_all(labels)}, ["label"], True
    return source
