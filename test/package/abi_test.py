# SPDX-License-Identifier: Apache-2.0
"""The ABI guard fails on each kind of break, and on nothing that leaves the ABI alone."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import abi

LIBRARY, INCLUDE, DESCRIPTION = (Path(argument).resolve() for argument in sys.argv[1:])

# The header, what is replaced in it and by what, and a word that the report must hold.
BREAKS = {
    "inserted field": (
        "memory.h",
        r"(umsh_bind_options \{\s+size_t struct_size;)",
        r"\1 long early;",
        "early",
    ),
    "narrowed field": ("device/layout.h", r"uint32_t poll_ns", "uint16_t poll_ns", "poll_ns"),
    "swapped fields": ("device/layout.h", r"(?s)(uint32_t kind;)(.*?)(uint32_t flags;)", r"\3\2\1", "flags"),
    "renumbered status": ("status.h", r"UMSH_TIMEOUT = \d+", "UMSH_TIMEOUT = 99", "UMSH_TIMEOUT"),
    "flag in no signature": ("device/layout.h", r"_TAGGED = \d+", "_TAGGED = 64", "UMSH_LAYOUT_TAGGED"),
    "changed constant": ("device/layout.h", r"UMSH_LINE 128u", "UMSH_LINE 64u", "UMSH_LINE"),
    "narrowed argument": ("memory.h", r"(umsh_bind\(umsh_context \*context,) size_t", r"\1 int", "umsh_bind"),
    "removed function": ("core.h", r"UMSH_API const char \*umsh_version\(void\);", "", "umsh_version"),
}


class Guard(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.work = Path(scratch.name)

    def edited(self, header, pattern, replacement):
        include = shutil.copytree(INCLUDE, self.work / "include", dirs_exist_ok=True)
        text, count = re.subn(pattern, replacement, (include / "umsh" / header).read_text(), count=1)
        self.assertEqual(count, 1, f"{header} no longer holds {pattern}")
        (include / "umsh" / header).write_text(text)
        return include

    def check(self, library, include):
        command = [sys.executable, abi.__file__, "check", library, include, DESCRIPTION]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True)

    def assert_fails(self, result, word):
        self.assertEqual(result.returncode, 1)
        self.assertIn(word, result.stdout)

    def test_breaks_in_the_headers_fail(self):
        for name, (*edit, word) in BREAKS.items():
            with self.subTest(name):
                self.assert_fails(self.check(LIBRARY, self.edited(*edit)), word)

    def test_breaks_in_the_library_fail(self):
        library = self.work / "libumsh.so"
        for old, new, word in [
            (b"libumsh.so.1\0", b"libumsh.so.9\0", "libumsh.so.9"),
            (b"umsh_unbind\0", b"umsh_untied\0", "umsh_unbind"),
            (b"UMSH_1\0", b"UMSH_9\0", "umsh_open@@UMSH_1"),
        ]:
            with self.subTest(word):
                library.write_bytes(LIBRARY.read_bytes().replace(old, new))
                self.assert_fails(self.check(library, INCLUDE), word)

    def test_a_renamed_argument_on_another_line_passes(self):
        include = self.edited("memory.h", r"(umsh_bind\(umsh_context \*)context", "\n\n\\1device")
        self.assertEqual(self.check(LIBRARY, include).returncode, 0)

    def test_the_description_is_public_and_portable(self):
        text = DESCRIPTION.read_text()
        self.assertEqual(re.findall(r"path='([^']*)'", text), ["umsh.c"])
        self.assertRegex(text, r"<class-decl name='umsh_context'[^>]* is-declaration-only='yes'")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
