#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Builds the manual and the reference with Doxygen. A warning, or a symbol with no comment, fails it."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from markdown_pages import FENCE, HEADING, LINK, anchor_of

HERE = Path(__file__).resolve().parent
DOC = HERE.parent
ROOT = DOC.parent
HEADER_FOLDERS = [ROOT / "include/umsh", ROOT / "cxx/umsh"]
EXAMPLE_SUFFIXES = {".c", ".cpp", ".cu", ".h", ".py"}


def label(page: Path, anchor: str = "") -> str:
    """Doxygen's labels are global, so they begin with the page's name."""
    name = "mainpage" if page.name == "README.md" else page.stem
    return f"{name}-{anchor}" if anchor else name


def for_doxygen(page: Path) -> str:
    """The pages are written for a git host, whose anchors and links to files Doxygen 1.9 does not know."""

    def heading(match: re.Match[str]) -> str:
        marks, title = match.groups()
        return f"{marks} {title} {{#{label(page, anchor_of(title) if len(marks) > 1 else '')}}}"

    def link(match: re.Match[str]) -> str:
        picture, text, address = match.groups()
        path, _, anchor = address.partition("#")
        target = (page.parent / path).resolve() if path else page
        words = text.replace("`", "")
        if "://" in address:
            return match[0]
        if not target.is_file():  # test/docs/ reports those that are broken
            return text
        if picture:
            return f'<img src="{target.name}" alt="{words}"/>'
        if target == DOC / "README.md":
            return f"[{words}](@ref index)"
        if target.parent == DOC and target.suffix == ".md":
            return f"[{words}](@ref {label(target, anchor)})"
        if target.is_relative_to(DOC / "examples") and target.suffix in EXAMPLE_SUFFIXES:
            return f"[{words}](@ref {target.relative_to(DOC / 'examples')})"
        for folder in HEADER_FOLDERS:
            if target.is_relative_to(folder):
                return f"[{words}](@ref {target.relative_to(folder.parent)})"
        return text

    def code(match: re.Match[str]) -> str:
        """Between backticks Doxygen 1.9 still looks for links, and takes an apostrophe for the end."""
        if not re.search(r">::|[#']", match[1]):
            return match[0]
        return "<tt>" + re.sub(r"::|[#<>&@]", r"\\\g<0>", match[1]) + "</tt>"

    def prose(text: str) -> str:
        text = re.sub(r"^<!--.*-->$", "", text, flags=re.MULTILINE)
        return re.sub(r"`([^`]+)`", code, LINK.sub(link, HEADING.sub(heading, text)))

    text = page.read_text(encoding="utf-8")
    parts, end = [], 0
    for fence in FENCE.finditer(text):
        coloured = "{.cpp}" if fence["language"] in {"c", "cpp", "cuda", "opencl"} else "{.unparsed}"
        parts += [prose(text[end : fence.start()]), f"```{coloured}\n{fence['code']}```"]
        end = fence.end()
    return "".join(parts) + prose(text[end:])


def lay_out(work: Path) -> list[Path]:
    """Fills the folder that the Doxyfile reads, and gives the files that it took."""
    pages = sorted(DOC.glob("*.md"))
    pictures = sorted(DOC.glob("*.svg"))
    examples = sorted(path for path in DOC.glob("examples/**/*") if path.suffix in EXAMPLE_SUFFIXES)

    (work / "pages").mkdir()
    for page in pages:
        (work / "pages" / page.name).write_text(for_doxygen(page), encoding="utf-8")
    for folder in HEADER_FOLDERS:
        shutil.copytree(folder, work / "umsh", dirs_exist_ok=True)
    shutil.copytree(DOC / "examples", work / "examples")
    (work / "examples.dox").write_text(
        "".join(f"/** @example {path.relative_to(DOC / 'examples')} */\n" for path in examples)
    )
    headers = [path for folder in HEADER_FOLDERS for path in folder.rglob("*")]
    return [*pages, *pictures, *examples, *headers, *HERE.glob("*.py"), HERE / "Doxyfile"]


def undocumented(xml: Path) -> Iterator[str]:
    """What Doxygen lets pass: whole headers, enumerators, and calls that have only the common rules."""
    for path in xml.glob("*_8h*.xml"):
        tree = ElementTree.parse(path)
        for element in tree.findall("*[@kind='file']") + tree.findall("*/*/memberdef[@kind='function']"):
            if element.find("briefdescription/para") is None:
                yield element.findtext("name") or element.findtext("compoundname", "")
    for path in xml.glob("*.xml"):
        for value in ElementTree.parse(path).iterfind(".//memberdef/enumvalue"):
            if value.find("*/para") is None:
                yield value.findtext("name", "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("doxygen")
    parser.add_argument("version")
    parser.add_argument("output", type=Path, help="the folder for the HTML, which is replaced")
    parser.add_argument("depfile", type=Path)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        inputs = lay_out(work)
        settings = (HERE / "Doxyfile").read_text() + f"PROJECT_NUMBER = {options.version}\n"
        if subprocess.run([options.doxygen, "-"], input=settings, text=True, cwd=work).returncode != 0:
            return 1
        if missing := sorted(set(undocumented(work / "xml"))):
            print("error: no comment on", ", ".join(missing), file=sys.stderr)
            return 1
        for picture in DOC.glob("*.svg"):
            shutil.copy(picture, work / "html")
        shutil.rmtree(options.output, ignore_errors=True)
        shutil.move(work / "html", options.output)

    escaped = (str(path).replace(" ", "\\ ") for path in inputs)
    options.depfile.write_text(f"{options.output}: {' '.join(escaped)}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
