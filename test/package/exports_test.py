# SPDX-License-Identifier: Apache-2.0
"""The library exports exactly what the headers declare, and each header stands alone."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

LIBRARY, INCLUDE, WRAPPER = (Path(argument) for argument in sys.argv[1:4])
HEADERS = sorted(INCLUDE.glob("umsh/*.h"))


class HeaderTest(unittest.TestCase):
    def assert_each_compiles_alone(self, headers, compiler, language, standard):
        self.assertTrue(headers)
        flags = [f"-x{language}", f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        for header in headers:
            with self.subTest(header.name):
                command = [compiler, *flags, "-fsyntax-only", f"-I{INCLUDE}", f"-I{WRAPPER}", "-"]
                subprocess.run(command, input=f'#include "{header}"\n', text=True, check=True)


class Interface(HeaderTest):
    def test_exports_equal_declarations(self):
        declaration = re.compile(r"^UMSH_API\b[^(;]*?(umsh_\w+)\(", re.MULTILINE)
        declared = {name for header in HEADERS for name in declaration.findall(header.read_text())}
        listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", LIBRARY], text=True)
        exported = {line.split()[-1] for line in listing.splitlines()}
        self.assertEqual(exported - {"UMSH_1"}, {f"{name}@@UMSH_1" for name in declared})

    def test_each_header_compiles_alone(self):
        self.assert_each_compiles_alone(HEADERS, "cc", "c", "c99")
        self.assert_each_compiles_alone(HEADERS, "c++", "c++", "c++17")


class CxxHeaders(HeaderTest):
    """These are C++ on the host."""

    def test_each_of_the_wrapper_s_compiles_alone(self):
        self.assert_each_compiles_alone(sorted(WRAPPER.glob("umsh/*.hpp")), "c++", "c++", "c++17")

    def test_each_device_header_compiles_alone(self):
        # port.h picks a port, and cuda_primitives.h is for nvcc.
        paths = sorted(INCLUDE.glob("umsh/device/*.h"))
        headers = [path for path in paths if not path.name.startswith(("port_", "cuda_"))]
        self.assert_each_compiles_alone(headers, "c++", "c++", "c++17")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
