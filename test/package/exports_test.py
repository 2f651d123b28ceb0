# SPDX-License-Identifier: Apache-2.0
"""The library exports exactly what the headers declare, and each header stands alone."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

LIBRARY, INCLUDE = sys.argv[1], Path(sys.argv[2])
HEADERS = sorted((INCLUDE / "umsh").glob("*.h"))


class Interface(unittest.TestCase):
    def test_exports_equal_declarations(self):
        declaration = re.compile(r"^UMSH_API\b[^(;]*?(umsh_\w+)\(", re.MULTILINE)
        declared = {name for header in HEADERS for name in declaration.findall(header.read_text())}
        listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", LIBRARY], text=True)
        exported = {line.split()[-1] for line in listing.splitlines()}
        self.assertEqual(exported - {"UMSH_1"}, {f"{name}@@UMSH_1" for name in declared})

    def test_each_header_compiles_alone(self):
        for compiler, language, standard in (("cc", "c", "c99"), ("c++", "c++", "c++17")):
            flags = [f"-x{language}", f"-std={standard}", "-pedantic", "-Wall", "-Werror", "-fsyntax-only"]
            for header in HEADERS:
                with self.subTest(language=language, header=header.name):
                    source = f"#include <umsh/{header.name}>\n"
                    command = [compiler, *flags, f"-I{INCLUDE}", "-"]
                    subprocess.run(command, input=source, text=True, check=True)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
