#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Builds the C++ wrapper as C++17 in ways that the project's build does not: MODE LIBRARY COMPILER..."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FLAGS = ["-std=c++17", f"-I{ROOT}/include", f"-I{ROOT}/cxx"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wsign-conversion", "-Werror"]


def rejected(compiler, _library, _scratch):
    """Every marked line fails with its words, and nothing else does."""
    source = HERE / "rejected.cpp"
    command = [
        *compiler,
        *FLAGS,
        *STRICT,
        "-fno-exceptions",
        "-fsyntax-only",
        "-fdiagnostics-color=never",
        source,
    ]
    output = subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"}, check=False
    ).stderr
    errors = re.findall(r"^\S+ error: (.*)", output, re.MULTILINE)
    expected = re.findall(r"// error: (.*)", source.read_text())
    assert len(errors) == len(expected), output
    for words in expected:
        assert sum(words in error for error in errors) == 1, f"no single error says {words!r}:\n{output}"


def no_exceptions(compiler, library, scratch):
    """All of the tests pass with exceptions off."""
    program = scratch / "test"
    cmocka = subprocess.check_output(["pkg-config", "--cflags", "--libs", "cmocka"], text=True).split()
    build = [
        *compiler,
        *FLAGS,
        *STRICT,
        "-fno-exceptions",
        "-fno-rtti",
        f"-I{ROOT}/test/support",
        HERE / "main.cpp",
    ]
    subprocess.run(
        [*build, library, f"-Wl,-rpath,{library.parent}", *cmocka, "-pthread", "-o", program], check=True
    )
    sys.exit(subprocess.run([program], check=False).returncode)


def nvcc(compiler, _library, scratch):
    """nvcc compiles it without a warning."""
    strict = ["--Werror", "all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror"]
    subprocess.run(
        [
            *compiler,
            *FLAGS,
            *strict,
            "-arch=compute_87",
            "-code=compute_87",
            "-c",
            HERE / "nvcc_host.cu",
            "-o",
            scratch / "host.o",
        ],
        check=True,
    )


with tempfile.TemporaryDirectory() as directory:
    mode = {"rejected": rejected, "no-exceptions": no_exceptions, "nvcc": nvcc}[sys.argv[1]]
    mode(sys.argv[3:], Path(sys.argv[2]).resolve(), Path(directory))
