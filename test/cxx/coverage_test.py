#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""The C++ wrapper has every call, enumerator and field of the C interface, each in its right place."""

import re
import sys
from pathlib import Path

# Fields that C++ says another way.
IMPLIED = {"struct_size", "reserved"}
# Enumerations that are no part of a C++ signature.
UNWRAPPED = {"umsh_import_kind"}


def code_of(paths):
    return re.sub(r"/\*.*?\*/|//[^\n]*", "", "".join(path.read_text() for path in paths), flags=re.DOTALL)


root = Path(sys.argv[1])
c = code_of(root.glob("include/umsh/*.h"))
cxx = code_of(root.glob("cxx/umsh/*.hpp"))
twins = {c_name: scoped for scoped, c_name in re.findall(r"TWINS\((\w+), (umsh_\w+)\)", cxx)}


def block_after(pattern, end="\n}"):
    """The wrapper's code from a match to `end`: by default, that of the struct or function."""
    found = re.search(pattern + "(.*?)" + end, cxx, re.DOTALL)
    assert found, f"the wrapper has nothing like {pattern}"
    return found[1]


def check_calls():
    calls = set(re.findall(r"UMSH_API [^;(#]*\b(umsh_\w+)\(", c))
    assert len(calls) > 90
    named = {name + "_name" for name in re.findall(r"NAMED_TWINS\(\w+, (\w+)\)", cxx)}
    missing = calls - named - set(re.findall(r"\w+", cxx))
    assert not missing, f"not wrapped: {missing}"


def check_enumeration(name, body):
    ours = re.findall(r"(\w+) =\s+(\w+),", block_after(rf"enum class {twins[name]} "))
    assert [value for _, value in ours] == re.findall(r"(\w+) =", body), name
    for scoped, value in ours:
        spelling = scoped.replace("automatic", "default").removeprefix("huge_")
        assert value.lower().endswith("_" + spelling), f"{scoped} = {value}"


def check_report(name, fields):
    """A report is converted by position, so the order must be C's in the struct and in the conversion."""
    scoped = name.removeprefix("umsh_").title().replace("_", "")
    if f"using {scoped} = {name};" in cxx:
        return
    members = re.findall(r"(\w+)(?:{}| = 0)?;", block_after(rf"struct {scoped} "))
    assert members == [field.removesuffix("_ns") for field in fields], name
    assert re.findall(r"\bc\.(\w+)", block_after(rf"\(const {name} &c\)", ";")) == fields, name


def check_options(name, fields):
    body = block_after(rf"sized<{name}>\(\)")
    if "set_progress(c, options.progress)" in body:
        body += block_after("void set_progress")
    assert set(re.findall(r"\bc\.(\w+) =", body)) == set(fields), name


check_calls()
enumerations = re.findall(r"typedef enum (\w+) \w+ {(.*?)}", c, re.DOTALL)
structs = re.findall(r"typedef struct (\w+) {(\s*size_t struct_size;.*?)}", c, re.DOTALL)
assert len(enumerations) > 20 and len(structs) > 20
for name, body in enumerations:
    if name not in UNWRAPPED:
        check_enumeration(name, body)
for name, body in structs:
    fields = [field for field in re.findall(r"(\w+)(?:\[\d+\])?;", body) if field not in IMPLIED]
    (check_report if name.endswith("_report") else check_options)(name, fields)
