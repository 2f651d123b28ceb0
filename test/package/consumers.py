# SPDX-License-Identifier: Apache-2.0
"""What must hold however the library was installed: programs in each language build against it and run."""

import re
import shlex
import shutil

from user import CHECKOUT, NVCC, User, have_gpu

ALL_RIGHT = r"\b(([1-9]\d*) of \2|all [1-9]\d*) replies were right"


class Consumers:
    """A test case supplies install(), which works in the folder `source` and gives the prefix."""

    has_shared_library = True
    has_cuda_backend = NVCC is not None

    @classmethod
    def setUpClass(cls):
        cls.user = User()
        cls.addClassCleanup(cls.user.leave)
        cls.examples = cls.user.copy(CHECKOUT / "doc/examples")
        cls.source = cls.user.home / "source"
        cls.user.run("mkdir", cls.source)
        cls.prefix = cls.install()
        shutil.rmtree(cls.source)
        (cls.libdir,) = (archive.parent for archive in cls.prefix.rglob("libumsh.a"))
        cls.user.environment["PKG_CONFIG_PATH"] = str(cls.libdir / "pkgconfig")

    def flags(self, *arguments):
        return shlex.split(self.user.run("pkg-config", "--cflags", "--libs", *arguments))

    def assert_serves(self, program, shared):
        program = self.user.home / program
        loaded = re.findall(
            r"libumsh\S* => (.*) \(", self.user.run("ldd", program, LD_LIBRARY_PATH=self.libdir)
        )
        self.assertEqual(loaded, [str(self.libdir / "libumsh.so.1")] if shared else [])
        self.assertRegex(self.user.run(program, LD_LIBRARY_PATH=self.libdir), ALL_RIGHT)

    def symbols(self, file):
        """What a file defines for others, but for instances of the C++ library's templates."""
        listing = self.user.run("nm", "--extern-only", "--defined-only", file)
        names = set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE))
        return {
            name
            for name in names
            if not re.match(r"DW\.ref\.|__clang_|_Z(n[wa]|d[la])|_Z[A-Z]*(S[tasiod]|9__gnu)", name)
        }

    def test_c_program_runs(self):
        self.user.run("cc", self.examples / "serve_opencl.c", "-o", "c", *self.flags("umsh", "OpenCL"))
        self.assert_serves("c", self.has_shared_library)

    def test_c_program_runs_linked_statically(self):
        flags = ["-l:libumsh.a" if flag == "-lumsh" else flag for flag in self.flags("--static", "umsh")]
        self.user.run("cc", self.examples / "serve_opencl.c", "-o", "c-static", *flags)
        self.assert_serves("c-static", shared=False)

    def test_archive_defines_only_its_own_names(self):
        names = self.symbols(self.libdir / "libumsh.a")
        self.assertIn("umsh_open", names)
        self.assertEqual([name for name in names if not re.match(r"(_Z[A-Z]*\d+)?umsh", name)], [])

    def test_cmake_programs_run_from_a_moved_prefix(self):
        project = self.user.copy(CHECKOUT / "test/package/cmake")
        moved = self.prefix.rename(self.user.home / "moved prefix")
        try:
            settings = [f"-DCMAKE_PREFIX_PATH={moved}", f"-DEXAMPLES={self.examples}"]
            self.user.run("cmake", "-GNinja", "-S", project, "-B", project / "build", *settings)
            self.user.run("ninja", "-C", project / "build")
        finally:
            moved.rename(self.prefix)
        self.assert_serves(project / "build/cxx", self.has_shared_library)
        self.assert_serves(project / "build/cxx-static", shared=False)
        self.assert_serves(project / "build/c-static", shared=False)

        # The linker would silently merge a class of the wrapper's with a private one of the same name.
        (wrapper,) = project.rglob("*.cpp.o")
        self.assertEqual(self.symbols(wrapper) & self.symbols(self.libdir / "libumsh.a"), set())

    def test_rust_program_runs(self):
        crate = self.user.copy(CHECKOUT / "rust")
        self.user.run("cargo", "build", "--offline", "--example", "round_trip", cwd=crate)
        self.assert_serves(crate / "target/debug/examples/round_trip", self.has_shared_library)

    def cuda_program(self):
        if NVCC is None:
            self.skipTest("There is no nvcc.")
        program = self.user.home / "cuda"
        if not program.exists():
            self.user.run(
                NVCC, "-arch=sm_75", self.examples / "serve_cuda.cu", "-o", program, *self.flags("umsh")
            )
        return program

    def test_cuda_program_builds_and_meets_the_backend(self):
        result = self.user.attempt(self.cuda_program(), LD_LIBRARY_PATH=self.libdir, CUDA_VISIBLE_DEVICES="")
        self.assertEqual(result.returncode, 1, result.stdout)
        self.assertRegex(result.stdout, "runtime missing|no device")
        self.assertEqual("built without" not in result.stdout, self.has_cuda_backend, result.stdout)

    def test_cuda_program_runs(self):
        if not have_gpu():
            self.skipTest("There is no NVIDIA GPU.")
        self.assert_serves(self.cuda_program(), self.has_shared_library)
