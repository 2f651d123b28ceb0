# SPDX-License-Identifier: Apache-2.0
"""Checks a page's code, links and names. Each check yields what is wrong. doc/testing.md has the rules."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "doc/reference"))
from markdown_pages import FENCE, HEADING, LINK, anchor_of  # noqa: E402

SOURCE_FOLDERS = ["include", "cxx", "rust", "lib", "backend-cuda", "backend-ocl", "kernel"]
SOURCE_FOLDERS += ["bench", "test", "doc", "debian", ".ci"]
C_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
PRELUDES = {
    "c": ["stdio.h", "string.h", "dlpack/dlpack.h", "umsh/umsh.h", "umsh/cuda.h", "umsh/opencl.h", "CL/cl.h"],
    "cpp": ["cstdio", "mutex", "umsh/umsh.hpp", "umsh/plan_rules.h"],
    "cuda": ["umsh/device/kernel.h"],  # built on the host's port
}


@dataclass
class Page:
    path: Path
    text: str

    @property
    def prose(self):
        return FENCE.sub("", self.text)

    def line_of(self, fence):
        return self.text.count("\n", 0, fence.start("code")) + 1

    def blocks(self):
        return ((f"line {self.line_of(fence)}", fence) for fence in FENCE.finditer(self.text))


def is_program(fence):
    return (
        fence["language"] in {"c", "cpp"} and fence["check"] in {None, "prints"} and "main(" in fence["code"]
    )


def is_statements(fence):
    return fence["language"] in PRELUDES and fence["check"] == "given"


def bash_parses(commands):
    return subprocess.run(["bash", "-n"], input=commands, text=True, capture_output=True).returncode == 0


def unchecked_code(page):
    for where, fence in page.blocks():
        if fence["language"] in {"sh", "text"}:
            if re.search(r"\bumsh(_|::)\w+\(.*[;{]$", fence["code"], re.MULTILINE):
                yield f"{where}: code is marked as {fence['language']}"
            if fence["language"] == "sh" and not bash_parses(fence["code"]):
                yield f"{where}: bash cannot parse the commands"
        elif not (is_program(fence) or is_statements(fence) or fence["check"] == "from"):
            yield f"{where}: the block is no program, and has no `from` or `given` line that applies"
    # An indented paragraph that follows a list's item belongs to it.
    for match in re.finditer(r"```|~~~|<pre|<code|^(?![-\d ]).*\n\n(?: {4}|\t).*", page.prose, re.MULTILINE):
        yield f"code outside a fence: {match[0]!r}"


def stripped_lines(text):
    return "".join(f"\n{line.strip()}" for line in text.splitlines() if line.strip())


def stale_excerpts(page, built):
    """`built` is build.ninja, or None if this build leaves examples out."""
    for where, fence in page.blocks():
        if fence["check"] != "from":
            continue
        name = fence["argument"]
        source = ROOT / name
        if not source.is_file() or source.suffix == ".md":
            yield f"{where}: {name} is no source file"
            continue
        compiled_here = source.suffix in {".c", ".cpp", ".cu"} and not name.startswith("test/package/")
        if built is not None and compiled_here and name not in built:
            yield f"{where}: the build does not compile {name}"
        rest = stripped_lines(source.read_text(encoding="utf-8")) + "\n"
        for run in re.split(r"\n(?://|#) \.\.\.(?=\n|$)", stripped_lines(fence["code"])):
            _, found, after = rest.partition(run + "\n")
            if not found:
                yield f"{where}: {name} lacks these lines, or has them in another order:{run}"
                break
            rest = "\n" + after


def broken_links(page):
    for _, _, address in LINK.findall(re.sub(r"`[^`\n]*\]\([^`\n]*`", "", page.prose)):
        if "://" in address:
            continue
        path, _, anchor = address.partition("#")
        target = page.path.parent / path if path else page.path
        if not target.exists():
            yield f"{address}: no such file"
        elif anchor:
            headings = HEADING.findall(FENCE.sub("", target.read_text(encoding="utf-8")))
            if anchor not in {anchor_of(title) for _, title in headings}:
                yield f"{address}: no such heading"
    for path in re.findall(r"`([\w.-]+/[\w./-]*)[` ]", page.prose):
        top = path.split("/")[0]
        places = (
            [ROOT / "include", ROOT / "cxx"] if top == "umsh" else [ROOT] if top in SOURCE_FOLDERS else []
        )
        if places and "NN" not in path and not any((place / path).exists() for place in places):
            yield f"{path}: no such file"


@cache
def code_of(*folders):
    """The text of the source files, less the comments of those in C's family."""
    texts = []
    for folder in folders:
        for directory, children, names in os.walk(ROOT / folder):
            children[:] = [child for child in children if child not in {"target", "__pycache__", "docs"}]
            for path in (Path(directory, name) for name in names if not name.endswith((".md", ".svg"))):
                text = path.read_text(encoding="utf-8", errors="replace")
                is_c = path.suffix in {".c", ".cpp", ".cu", ".h", ".hpp", ".rs"}
                texts.append(C_COMMENT.sub("", text) if is_c else text)
    return "\n".join(texts)


@cache
def known_names():
    settings = (ROOT / "meson_options.txt").read_text() + (ROOT / "meson.build").read_text()
    return frozenset(re.findall(r"\w+", code_of(*SOURCE_FOLDERS) + settings))


def unknown_names(text):
    """The project's own names wherever they stand, and any lower_case_name that is set as code."""
    known = known_names()
    names = re.findall(r"\b(?:umsh|UMSH)_\w+\b(?!\*)", text) + re.findall(
        r"`([a-z][a-z0-9]*_[a-z0-9_]+)`", text
    )
    names += [part for path in re.findall(r"\bumsh((?:::\w+)+)", text) for part in path.split("::")[1:]]
    for name in sorted(set(names) - known):
        if not name.endswith("_NAME"):  # a placeholder
            yield f"{name} is nowhere in the code"
    for prefix in re.findall(r"\b((?:umsh|UMSH)_\w+_)\*", text):
        if not any(name.startswith(prefix) for name in known):
            yield f"no name begins with {prefix}"
    for struct, field in re.findall(r"`(umsh_\w+_(?:options|report))\.(\w+)", text):
        if not re.search(rf"struct {struct} {{[^}}]*\b{field}\b", code_of("include")):
            yield f"{struct} has no field {field}"


@dataclass
class Toolchain:
    c: list
    cpp: list
    library: Path

    def compile(self, language, source, *arguments):
        compiler = [*self.c, "-std=c11", "-xc"] if language == "c" else [*self.cpp, "-std=c++17", "-xc++"]
        flags = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]
        headers = [f"-I{ROOT / 'include'}", f"-I{ROOT / 'cxx'}"]
        command = [*compiler, *flags, *headers, "-", "-xnone", *arguments]
        result = subprocess.run(command, input=source, text=True, capture_output=True)
        return result.stderr if result.returncode else ""


def numbered(page, fence):
    return f'#line {page.line_of(fence)} "{page.path.name}"\n{fence["code"]}'


def broken_statements(pages, toolchain):
    """Each block becomes a function, and each language one file."""
    for language, headers in PRELUDES.items():
        blocks = [
            (page, fence)
            for page in pages
            for _, fence in page.blocks()
            if is_statements(fence) and fence["language"] == language
        ]
        source = "#define CL_TARGET_OPENCL_VERSION 300\n" + "".join(
            f"#include <{name}>\n" for name in headers
        )
        for index, (page, fence) in enumerate(blocks):
            source += f"void block{index}({fence['argument'] or 'void'}) {{\n{numbered(page, fence)}}}\n"
        if blocks and (errors := toolchain.compile(language, source, "-fsyntax-only", "-Wno-unused")):
            yield errors


def failing_programs(page, toolchain):
    for where, fence in page.blocks():
        if not is_program(fence):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            program = Path(scratch, "program")
            link = [toolchain.library, f"-Wl,-rpath,{toolchain.library.parent}", "-lOpenCL", "-o", program]
            if errors := toolchain.compile(fence["language"], numbered(page, fence), *link):
                yield errors
                continue
            result = subprocess.run([program], text=True, capture_output=True, timeout=120)
        if result.returncode != 0:
            yield f"{where}: the program ended with {result.returncode}: {result.stderr}"
        elif fence["check"] == "prints" and result.stdout.strip() != fence["argument"]:
            yield f"{where}: the program printed {result.stdout!r}"
