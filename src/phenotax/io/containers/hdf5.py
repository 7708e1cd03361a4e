"""What BIOM 2 and AnnData share: HDF5, read within the limits and from this one file alone."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from phenotax.io import limits


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    """The root group of a file that refers to no other."""
    import h5py

    with h5py.File(io.BytesIO(data)) as root:
        if root.visititems_links(lambda _, link: isinstance(link, h5py.ExternalLink) or None):
            raise ValueError("its data lies in other files")
        yield root


def load(dataset: Any, source: str, what: str) -> Any:
    """A dataset as an array, with text decoded. `what` names the limit on its length."""
    import h5py

    limits.check(source, what, len(dataset))
    limits.check(source, "values", dataset.size)
    if dataset.external or dataset.is_virtual:
        raise ValueError("its data lies in other files")
    return (
        dataset.asstr("utf-8", "backslashreplace")[()]
        if h5py.check_string_dtype(dataset.dtype)
        else dataset[()]
    )
