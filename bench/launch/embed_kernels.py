#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Turns a kernel file NAME.h into C++ that defines `launch::Kernels NAME`, for both backends."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True  # The source tree is not the build's to write in.
sys.path.append(str(Path(__file__).resolve().parents[2] / "lib" / "device"))
from embed import c_array  # noqa: E402

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def flatten(path: Path, folders: list[Path], seen: set[Path]) -> str:
    """The file's text with its includes in place, but for libumsh's, which the library supplies."""
    if path in seen:
        return ""
    seen.add(path)
    lines = [f'#line 1 "{path.name}"']
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        match = INCLUDE.match(line)
        found = [f / match[1] for f in [path.parent, *folders] if (f / match[1]).is_file()] if match else []
        if match and found:
            # The library's headers are walked all the same, so that a change in them rebuilds this file.
            text = flatten(found[0].resolve(), folders, seen)
            lines += ["" if match[1].startswith("umsh/") else text, f'#line {number + 1} "{path.name}"']
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"


def compile_cuda(path: Path, folders: list[Path], nvcc: list[str]) -> bytes:
    """A fat binary whose PTX is left readable, since that names the kernels."""
    with tempfile.NamedTemporaryFile(suffix=".fatbin") as image:
        includes = [f"-I{folder}" for folder in folders]
        command = [*nvcc, *includes, "-x", "cu", "-fatbin", "-no-compress", str(path), "-o", image.name]
        if subprocess.run(command, check=False).returncode != 0:
            raise SystemExit(f"nvcc failed on {path}")
        return Path(image.name).read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("depfile", type=Path)
    parser.add_argument("-I", dest="folders", type=Path, action="append", default=[])
    parser.add_argument("--nvcc", nargs=argparse.REMAINDER, help="the compiler and its arguments")
    args = parser.parse_args()

    seen: set[Path] = set()
    source = flatten(args.input.resolve(), args.folders, seen)
    image = compile_cuda(args.input, args.folders, args.nvcc) if args.nvcc else b""
    names = b" ".join(sorted(set(re.findall(rb"\.entry (\w+)\(", image))))
    args.output.write_text(
        '#include "launch/kernels.h"\n'
        + c_array("source", source.encode())
        + c_array("image", image)
        + c_array("names", names)
        + f"extern const launch::Kernels {args.input.stem}{{source, image, names}};\n"
    )
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in sorted(seen))
    args.depfile.write_text(f"{args.output}: {inputs}\n")


if __name__ == "__main__":
    main()
