# SPDX-License-Identifier: Apache-2.0
"""Compares the ABI with its committed description, or renews that description.

The library's own debug information is full of private C++ types, and differs between compilers. So abidw
reads a stand-in: the built library's soname, symbols and versions, with the headers' types and constants.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

FUNCTION = re.compile(r'__attribute__\(\(visibility\("default"\)\)\)\s*([^;]+);')
TYPE = re.compile(r"\b(struct|union|enum) (umsh_\w+)\s*\{")
CONSTANT = re.compile(r"^#define (UMSH_(?!VERSION_)\w+) (?!__attribute__)\S", re.MULTILINE)
PORTABLE = ["--no-architecture", "--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--short-locs"]
STABLE = ["--no-parameter-names", "--type-id-style", "hash"]


def output_of(*command: str | Path, source: str | None = None) -> str:
    return subprocess.check_output(command, input=source, text=True)


def stand_in_source(include: Path) -> str:
    """Each function with a body, and a variable for each type and constant, since abidw follows symbols."""
    headers = sorted(path.name for path in include.glob("umsh/*.h") if "UMSH_API" in path.read_text())
    includes = "".join(f"#include <umsh/{name}>\n" for name in headers)
    preprocess: list[str | Path] = ["gcc", "-xc", "-ffreestanding", "-I", include, "-E", "-P", "-"]
    declarations = output_of(*preprocess, source=includes)
    constants = sorted(CONSTANT.findall(output_of(*preprocess, "-dM", source=includes)))
    return "\n".join(
        [
            includes,
            *(f"{head} {{ __builtin_trap(); }}" for head in sorted(FUNCTION.findall(declarations))),
            *(f"{kind} {name} *type_{name};" for kind, name in sorted(TYPE.findall(declarations))),
            *(f"enum macro_{name} {{ value_{name} = {name} }} *constant_{name};" for name in constants),
        ]
    )


def version_script(library: Path) -> str:
    nodes = defaultdict(list, {"HEADERS": ["type_*", "constant_*"]})
    exports = output_of("nm", "--dynamic", "--defined-only", library)
    for name, node in re.findall(r"(\w+)@@(\S+)", exports):
        nodes[node].append(name)
    return "".join(f"{node} {{ global: {'; '.join(names)}; local: *; }};\n" for node, names in nodes.items())


def describe(library: Path, include: Path) -> str:
    (soname,) = re.findall(r"SONAME\s+(\S+)", output_of("objdump", "--private-headers", library))
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        (work / "umsh.c").write_text(stand_in_source(include))
        (work / "umsh.map").write_text(version_script(library))
        compiling = ["-g", "-ffreestanding", "-fPIC", f"-I{include}"]
        linking = ["-shared", "-nostdlib", f"-Wl,-soname={soname},--version-script=umsh.map"]
        subprocess.run(["gcc", *compiling, *linking, "umsh.c", "-o", "umsh.so"], cwd=work, check=True)
        return output_of("abidw", *PORTABLE, *STABLE, work / "umsh.so")


def differences(description: Path, current: str) -> str:
    """Additions count too: what is not in the description is not guarded."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(current)
        file.flush()
        command = ["abidiff", "--harmless", "--no-default-suppression", str(description), file.name]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    return f"{result.stdout}abidiff ended with {result.returncode}." if result.returncode != 0 else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "renew"])
    parser.add_argument("library", type=Path)
    parser.add_argument("include", type=Path)
    parser.add_argument("description", type=Path)
    options = parser.parse_args()

    current = describe(options.library, options.include.resolve())
    report = differences(options.description, current) if options.description.exists() else "No description."
    print(report or "The ABI equals its description.")
    if options.action == "renew":
        options.description.write_text(current)
    elif report:
        print(
            "If this only adds to the ABI, run `ninja -C build renew-abi`. Anything else needs a new soname."
        )
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
