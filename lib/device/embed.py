#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Writes a C header that holds a file's bytes, followed by a zero, in a char array."""

import argparse
import re
from pathlib import Path

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(?:"([^"]+)"|<(umsh/[^>]+)>).*$', re.MULTILINE)
NOT_FOR_OPENCL = {"port_host.h", "host_pairs.h", "port_cuda.h", "cuda_primitives.h"}
BYTES_PER_LINE = 64


def flatten(path: Path, root: Path, seen: list[Path]) -> str:
    """Replaces each of the project's includes by its text, once, whatever #if surrounds it."""
    seen.append(path.resolve())

    def expand(match: re.Match[str]) -> str:
        included = path.parent / match[1] if match[1] else root / match[2]
        if included.name in NOT_FOR_OPENCL or included.resolve() in seen:
            return ""
        return flatten(included, root, seen)

    return INCLUDE.sub(expand, path.read_text(encoding="utf-8"))


def c_array(name: str, data: bytes) -> str:
    """Uses a string literal, which compiles far faster than a list of numbers."""
    rows = (data[at : at + BYTES_PER_LINE] for at in range(0, max(len(data), 1), BYTES_PER_LINE))
    literals = "\n".join('"' + "".join(f"\\{byte:o}" for byte in row) + '"' for row in rows)
    return f"static const char {name}[] __attribute__((aligned(16))) =\n{literals};\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path, help="the header; its stem names the array")
    parser.add_argument("--flatten", type=Path, metavar="ROOT", help="inline includes; <umsh/...> is in ROOT")
    parser.add_argument("--depfile", type=Path, help="lists the flattened files for the build system")
    options = parser.parse_args()

    seen: list[Path] = []
    if options.flatten:
        # The compiler's messages then count the lines of the string that follows from 1.
        data = (flatten(options.input, options.flatten, seen) + "#line 1\n").encode()
    else:
        data = options.input.read_bytes()
    options.output.write_text(c_array(options.output.stem, data), encoding="utf-8")
    if options.depfile:
        names = " ".join(str(path).replace(" ", "\\ ") for path in seen)
        options.depfile.write_text(f"{options.output}: {names}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
