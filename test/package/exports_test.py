# SPDX-License-Identifier: Apache-2.0
"""The library exports exactly what the headers declare, and each header stands alone."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

LIBRARY, INCLUDE, WRAPPER = (Path(argument) for argument in sys.argv[1:])
HEADERS = sorted((INCLUDE / "umsh").glob("*.h"))
# The host's port is C++. These are for nvcc and OpenCL C alone.
NOT_FOR_HOSTS = {"port_cuda.h", "cuda_primitives.h", "port_opencl.h"}
DEVICE_HEADERS = sorted(path for path in INCLUDE.glob("umsh/device/*.h") if path.name not in NOT_FOR_HOSTS)


class Interface(unittest.TestCase):
    def test_exports_equal_declarations(self):
        declaration = re.compile(r"^UMSH_API\b[^(;]*?(umsh_\w+)\(", re.MULTILINE)
        declared = {name for header in HEADERS for name in declaration.findall(header.read_text())}
        listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", LIBRARY], text=True)
        exported = {line.split()[-1] for line in listing.splitlines()}
        self.assertEqual(exported - {"UMSH_1"}, {f"{name}@@UMSH_1" for name in declared})

    def assert_each_compiles_alone(self, headers, compiler, language, standard):
        self.assertTrue(headers)
        flags = [
            f"-x{language}",
            f"-std={standard}",
            "-pedantic",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-fsyntax-only",
        ]
        for header in headers:
            with self.subTest(header.name):
                source = f'#include "{header}"\n'
                command = [compiler, *flags, f"-I{INCLUDE}", f"-I{WRAPPER}", "-"]
                subprocess.run(command, input=source, text=True, check=True)

    def test_each_header_compiles_alone_as_c99(self):
        self.assert_each_compiles_alone(HEADERS, "cc", "c", "c99")

    def test_each_header_compiles_alone_as_cxx17(self):
        wrapper = sorted(WRAPPER.rglob("*.hpp"))
        self.assert_each_compiles_alone(HEADERS + DEVICE_HEADERS + wrapper, "c++", "c++", "c++17")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
