# SPDX-License-Identifier: Apache-2.0
"""The part of libumsh's C interface that loading a model needs, through ctypes.

UMSH_LIBRARY names the library if it is not installed.
"""

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import (
    POINTER,
    byref,
    c_char,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

WHOLE = c_size_t(-1).value
DL_CPU, DL_CUDA = 1, 2
ProgressCallback = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint64, c_uint64)


class Side(IntEnum):
    CPU = 0
    GPU = 1


class FileRange(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("memory", c_void_p),
        ("offset", c_size_t),
        ("path", c_char_p),
        ("file_offset", c_uint64),
        ("length", c_size_t),
    )


class LoadReport(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("method", c_uint32),
        ("threads", c_uint32),
        ("buffered_bytes", c_uint64),
        ("mapped_bytes", c_uint64),
        ("direct_bytes", c_uint64),
        ("staged_bytes", c_uint64),
        ("fallback", c_char * 256),
    )


class LoadOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("method", c_uint32),
        ("threads", c_uint32),
        ("progress", ProgressCallback),
        ("progress_data", c_void_p),
        ("report", POINTER(LoadReport)),
    )


class DlpackOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("offset", c_size_t),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("dimensions", c_uint32),
        ("side", c_uint32),
        ("type_code", c_uint32),
        ("type_bits", c_uint32),
    )


library = ctypes.CDLL(os.environ.get("UMSH_LIBRARY", "libumsh.so.1"))
library.umsh_error_message.restype = c_char_p
library.umsh_host_pointer.restype = c_void_p
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
CAPSULE_NAME = b"dltensor"  # A capsule does not copy its name.


class Error(Exception):
    """A failed call, with its umsh_status."""

    def __init__(self, status: int) -> None:
        super().__init__(library.umsh_error_message().decode(errors="replace"))
        self.status = status


def check(status: int) -> None:
    if status != 0:
        raise Error(status)


@dataclass
class Binding:
    """A umsh_memory, released at the end of a `with` block. Its tensors live on."""

    handle: c_void_p

    def __enter__(self) -> "Binding":
        return self

    def __exit__(self, *_: object) -> None:
        library.umsh_unbind(self.handle)

    def address(self, side: Side) -> int:
        if side == Side.CPU:
            return int(library.umsh_host_pointer(self.handle))
        pointer = c_void_p()
        check(library.umsh_device_pointer(self.handle, byref(pointer)))
        return pointer.value or 0

    def hand_to_gpu(self) -> None:
        check(library.umsh_hand_to_gpu(self.handle, c_size_t(0), c_size_t(WHOLE), None))


@dataclass
class View:
    """A tensor in a binding, for any framework's from_dlpack()."""

    binding: Binding
    side: Side
    offset: int
    shape: Sequence[int]
    type_code: int
    type_bits: int

    def __dlpack__(self, **_: object) -> object:
        extents = (c_int64 * (len(self.shape) + 1))(*self.shape)
        options = DlpackOptions(
            sizeof(DlpackOptions),
            self.offset,
            extents,
            None,
            len(self.shape),
            self.side,
            self.type_code,
            self.type_bits,
        )
        tensor = c_void_p()
        check(library.umsh_dlpack_export(self.binding.handle, byref(options), byref(tensor)))
        return new_capsule(tensor, CAPSULE_NAME, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DL_CPU, 0) if self.side == Side.CPU else (DL_CUDA, 0)


@dataclass
class Context:
    handle: c_void_p

    def bind_file(
        self, path: Path, file_offset: int, progress: Callable[[int, int], object]
    ) -> tuple[Binding, LoadReport]:
        """Loads the file from `file_offset` on into a new binding. If `progress` raises, so does this."""
        raised: list[BaseException] = []

        def follow(_data: int, done: int, total: int) -> bool:
            try:
                progress(done, total)
            except BaseException as error:  # Ctrl-C too.
                raised.append(error)
            return bool(raised)

        report = LoadReport(sizeof(LoadReport))
        options = LoadOptions(
            sizeof(LoadOptions), progress=ProgressCallback(follow), report=ctypes.pointer(report)
        )
        part = FileRange(sizeof(FileRange), None, 0, bytes(path), file_offset, WHOLE)
        memory = c_void_p()
        status = library.umsh_bind_files(
            self.handle, c_size_t(WHOLE), None, byref(part), c_size_t(1), byref(options), byref(memory)
        )
        if raised:
            raise raised[0]
        check(status)
        return Binding(memory), report

    def map_file(self, path: Path) -> Binding:
        memory = c_void_p()
        check(
            library.umsh_map_file(self.handle, bytes(path), c_uint64(0), c_size_t(WHOLE), None, byref(memory))
        )
        return Binding(memory)

    def trim(self) -> None:
        check(library.umsh_trim(self.handle, c_size_t(0)))


@contextmanager
def open_context() -> Iterator[Context]:
    handle = c_void_p()
    check(library.umsh_open(None, byref(handle)))
    try:
        yield Context(handle)
    finally:
        library.umsh_close(handle)
