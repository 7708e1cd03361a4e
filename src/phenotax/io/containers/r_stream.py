"""The stream that R's saveRDS and save write (src/main/serialize.c in R's source). Nothing in it is ever run.

The rdata library stops at raw vectors, which every phyloseq object with sequences holds.
"""

import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phenotax.io import limits
from phenotax.io.text.opening import composed

SYMBOL, PAIRS, ENVIRONMENT, CALL, BYTECODE, POINTER, WEAK_REFERENCE, S4 = 1, 2, 4, 6, 21, 22, 23, 25
STRING, LOGICAL, INTEGER, REAL, COMPLEX, STRINGS, LIST, EXPRESSIONS, RAW = 9, 10, 13, 14, 15, 16, 19, 20, 24
COMPACT, REPEAT, FIRST_USE, NULL, REFERENCE = 238, 243, 244, 254, 255
MISSING_INTEGER = -(2**31)

_ARRAYS = {LOGICAL: ">i4", INTEGER: ">i4", REAL: ">f8", COMPLEX: ">c16", RAW: "u1"}
_LINKED = {PAIRS, 3, 5, CALL, 17}  # Functions, promises and `...` are chains of pairs too.
_PRIMITIVES = {7, 8}
_PACKAGES = {247, 248, 249}
_CONSTANTS = {241, 242, 250, 251, 252, 253, NULL}  # The built-in environments, and markers
_CODE_WITH_ATTRIBUTES = {239, 240}
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15
_BYTES_OF_A_TEXT = 64
_INT = struct.Struct(">i")


@dataclass(eq=False)
class RObject:
    """A value (an array, or a list of texts or objects) and its attributes, which include any S4 slots."""

    kind: int = NULL
    value: Any = ()
    attributes: dict[str, "RObject"] = field(default_factory=dict)

    def __getitem__(self, name: str) -> "RObject":
        """An attribute, or NULL."""
        return self.attributes.get(name) or RObject()

    def named(self) -> dict[str, "RObject"]:
        """The elements of a list or an environment. Those without a name go by their number."""
        names = self["names"].value or [""] * len(self.value)
        return {name or str(i + 1): x for i, (name, x) in enumerate(zip(names, self.value, strict=True))}


def read_stream(data: bytes, source: str) -> RObject:
    """The object in an .rds file, or the named list of those in an .RData file."""
    return _Reader(data, source).item()


def _named_list(kind: int, names: list[str], values: list[RObject]) -> RObject:
    return RObject(kind, values, {"names": RObject(STRINGS, names)})


class _Reader:
    def __init__(self, data: bytes, source: str) -> None:
        self.source, self.expansion = source, 0
        self.data, self.at = memoryview(data), data.index(b"X\n") + 2
        self.seen: list[RObject] = []  # Symbols and environments are written once, and then by number.
        self.encoding = "utf-8"
        version, _, _ = self.integer(), self.integer(), self.integer()
        if version == 3:
            native = str(self.take(self.integer()), "ascii")
            self.encoding = native if native.startswith(("CP", "ISO")) else "utf-8"

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.data) - self.at:
            raise EOFError("it ends inside an object")
        self.at += size
        return self.data[self.at - size : self.at]

    def integer(self) -> int:
        return _INT.unpack(self.take(4))[0]

    def text(self, flags: int) -> str | None:
        if (size := self.integer()) == -1:
            return None
        encoding = "cp1252" if flags & _LATIN1 else "utf-8" if flags & _UTF8 else self.encoding
        return composed(str(self.take(size), encoding, "backslashreplace"))

    def item(self, flags: int | None = None) -> RObject:
        flags = self.integer() if flags is None else flags
        kind = flags & 0xFF
        if kind in _CONSTANTS:
            return RObject()
        if kind == REFERENCE:
            return self.seen[(flags >> 8 or self.integer()) - 1]
        if kind in _LINKED:
            return self.pairs(flags)
        if kind == COMPACT:
            about, state = self.item(), self.item()
            found = self.expanded(about.value[0].value, state)
            return RObject(found.kind, found.value, self.item().named())
        found = RObject(kind)
        if kind in (SYMBOL, ENVIRONMENT, POINTER, WEAK_REFERENCE, *_PACKAGES):
            self.seen.append(found)
        if kind == ENVIRONMENT:
            self.environment(found)
            return found
        found.value = self.value(kind, flags)
        if flags & _HAS_ATTRIBUTES:
            found.attributes = self.item().named()
        return found

    def value(self, kind: int, flags: int) -> Any:
        if kind in _ARRAYS:
            form = np.dtype(_ARRAYS[kind])
            return np.frombuffer(self.take(self.integer() * form.itemsize), form)
        if kind == STRINGS:
            return [self.text(self.integer()) for _ in range(self.integer())]
        if kind in (LIST, EXPRESSIONS):
            return [self.item() for _ in range(self.integer())]
        if kind == SYMBOL:
            return self.text(self.integer())
        if kind == STRING or kind in _PRIMITIVES:
            return self.text(flags)
        if kind in _PACKAGES:
            self.integer()
            return self.value(STRINGS, 0)
        if kind == POINTER:
            return [self.item(), self.item()]
        if kind == BYTECODE:
            self.integer()
            self.skip_bytecode()
        elif kind not in (S4, WEAK_REFERENCE):
            raise ValueError(f"it has an object of the unknown type {kind}")
        return ()

    def pairs(self, flags: int) -> RObject:
        kind, names, values = flags & 0xFF, [], []
        while flags & 0xFF in _LINKED:
            if flags & _HAS_ATTRIBUTES:
                self.item()
            tag = self.item() if flags & _HAS_TAG else RObject()
            names.append(tag.value if tag.kind == SYMBOL else "")
            value = self.item()
            is_empty_slot = value.kind == SYMBOL and value.value == "\x01NULL\x01"
            values.append(RObject() if is_empty_slot else value)
            flags = self.integer()
        self.item(flags)
        return _named_list(kind, names, values)

    def environment(self, found: RObject) -> None:
        _locked, _parent, frame, buckets = self.integer(), self.item(), self.item(), self.item()
        variables = {name: x for chain in (frame, *buckets.value) for name, x in chain.named().items()}
        found.value = list(variables.values())
        found.attributes = self.item().named() | {"names": RObject(STRINGS, list(variables))}

    def skip_bytecode(self) -> None:
        """A workspace's compiled functions lie between its tables, and don't state their size."""
        self.item()
        for _ in range(self.integer()):
            if (kind := self.integer()) == BYTECODE:
                self.skip_bytecode()
            else:
                self.skip_code(kind)

    def skip_code(self, kind: int) -> None:
        while kind in (FIRST_USE, PAIRS, CALL, *_CODE_WITH_ATTRIBUTES):
            if kind == FIRST_USE:
                _, kind = self.integer(), self.integer()
            if kind in _CODE_WITH_ATTRIBUTES:
                self.item()
            self.item()
            self.skip_code(self.integer())
            kind = self.integer()
        if kind == REPEAT:
            self.integer()
        else:
            self.item()

    def expanded(self, form: str, state: RObject) -> RObject:
        """The vector behind one of R's compact forms. A few bytes stand for 1:1e7, so all count towards a limit."""
        if form in ("compact_intseq", "compact_realseq") and 0 <= state.value[0] <= limits.LIMITS["features"]:
            size, start, step = state.value
            self.grow(8 * int(size))
            return RObject(REAL, start + step * np.arange(int(size)))
        if form == "deferred_string":
            self.grow(_BYTES_OF_A_TEXT * len(state.value[0].value))
            numbers = state.value[0].value.tolist()
            return RObject(
                STRINGS, [None if x != x or x == MISSING_INTEGER else f"{x:.15g}" for x in numbers]
            )
        return state.value[0] if form.startswith("wrap_") else RObject()

    def grow(self, size: int) -> None:
        self.expansion += size
        limits.check_unpacked(self.source, "bytes", self.expansion, len(self.data))
