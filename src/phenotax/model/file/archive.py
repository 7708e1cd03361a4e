"""Objects of plain values and arrays, as a zip of one JSON manifest and .npy files. Nothing is pickled."""

import hashlib
import io
import json
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from phenotax.files import StrPath, atomic

MANIFEST = "manifest.json"
MAX_BYTES = 4 * 2**30
# Everything that a damaged or foreign file can raise on its way to being an object.
DAMAGE = (
    zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, LookupError, TypeError, AttributeError,
    RuntimeError, ArithmeticError, lzma.LZMAError,
)  # fmt: skip


@dataclass(frozen=True)
class Layout:
    """How one class is stored.

    Attributes:
        tag: What the manifest calls it.
        stored: The names of its stored fields, with spaces between.
        taken: How to get each stored field that isn't an attribute of the same name.
        build: Makes the object from its stored fields, if the class's constructor can't.
    """

    tag: str
    type: type
    stored: str
    taken: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    build: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        if reserved := {"kind", "array", "plain"}.intersection(self.stored.split()):
            raise ValueError(f"{self.tag} can't store a field as {reserved}, which the manifest itself uses.")

    def fields(self, value: Any) -> dict[str, Any]:
        """An object's stored fields."""
        return {name: self.taken.get(name, attrgetter(name))(value) for name in self.stored.split()}


def write(
    path: StrPath, header: dict[str, Any], content: Any, layouts: Iterable[Layout], compress: bool = True
) -> None:
    """Write `header` and `content` atomically. The same content always gives the same bytes."""
    arrays: dict[str, np.ndarray] = {}
    by_type = {layout.type: layout for layout in layouts}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := f"arrays/{len(arrays)}.npy"] = value
            return {"array": name}
        if layout := by_type.get(type(value)):
            return {"kind": layout.tag} | {name: encode(one) for name, one in layout.fields(value).items()}
        if isinstance(value, tuple):
            return [encode(item) for item in value]
        if isinstance(value, dict | list):
            return {"plain": value}
        return value.item() if isinstance(value, np.generic) else value

    encoded, method = encode(content), zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type = method
            with archive.open(entry, "w", force_zip64=array.nbytes > 2**30) as file:
                np.save(file, array, allow_pickle=False)
        manifest = header | {"checksum": _checksum(archive, encoded), "content": encoded}
        # Higher scaled values are slow on names that are DNA sequences.
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest), method, compresslevel=3)


def read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    """The header, with the still encoded `content`."""
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES // 2**30} GiB")
    return json.loads(archive.read(MANIFEST))


def verified(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Any:
    """A manifest's content, if it is as it was written."""
    if manifest["checksum"] != _checksum(archive, manifest["content"]):
        raise ValueError("it has changed since it was written")
    return manifest["content"]


def decode(
    archive: zipfile.ZipFile,
    content: Any,
    layouts: Iterable[Layout],
    builders: Mapping[str, Callable[..., Any]] | None = None,
) -> Any:
    """Rebuild the objects in a manifest's content. Nothing can be made but by these layouts and builders."""
    makers = {layout.tag: layout.build or layout.type for layout in layouts} | dict(builders or {})

    def build(value: Any) -> Any:
        match value:
            case {"array": name}:
                return _read_array(archive, name)
            case {"plain": plain}:
                return plain
            case {"kind": tag, **stored}:
                return makers[tag](**{str(name): build(one) for name, one in stored.items()})
            case list():
                return tuple(build(item) for item in value)
        return value

    return build(content)


def _checksum(archive: zipfile.ZipFile, encoded: Any) -> str:
    """An edit can leave a file that works but gives wrong answers. Reading an array checks it against its CRC."""
    arrays = sorted(
        (entry.filename, entry.CRC) for entry in archive.infolist() if entry.filename.endswith(".npy")
    )
    return hashlib.sha256(json.dumps([encoded, arrays]).encode()).hexdigest()


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with io.BytesIO(archive.read(name)) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not an array of numbers")
        file.seek(0)
        array = np.load(file, allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds values that are not finite")
    return array
