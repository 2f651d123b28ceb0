# SPDX-License-Identifier: Apache-2.0
"""A clone from a git URL, as a static subproject, built by clang and the oldest Meson."""

import json
import shutil
import unittest

from consumers import Consumers
from user import CHECKOUT, OLDEST_MESON, ONLY_PTX, QUICKLY, have_gpu, main


class Clone(Consumers, unittest.TestCase):
    has_shared_library = False
    has_cuda_backend = have_gpu()

    @classmethod
    def install(cls):
        user = cls.user
        shutil.copytree(CHECKOUT / "test/package/parent", cls.source, dirs_exist_ok=True)
        shutil.copytree(cls.examples, cls.source / "examples")
        (cls.source / "subprojects").mkdir()
        wrap = f"[wrap-git]\nurl = {user.repository()}\nrevision = head\n[provide]\ndependency_names = umsh\n"
        (cls.source / "subprojects/libumsh.wrap").write_text(wrap)
        user.give(cls.source)

        prefix = user.home / "prefix"
        cuda = f"-Dlibumsh:{ONLY_PTX if cls.has_cuda_backend else 'cuda=disabled'}"
        options = [f"--prefix={prefix}", "--libdir=lib", "--force-fallback-for=umsh", cuda, *QUICKLY]
        compilers = {"CC": "clang", "CXX": "clang++", "CXXFLAGS": "-Wno-error=shadow"}
        user.run(OLDEST_MESON, "setup", "build", *options, cwd=cls.source, **compilers)
        user.run(OLDEST_MESON, "install", "-C", "build", cwd=cls.source)
        cls.targets = json.loads((cls.source / "build/meson-info/intro-targets.json").read_text())
        cls.tests = json.loads((cls.source / "build/meson-info/intro-tests.json").read_text())
        return prefix

    def test_parent_s_programs_run(self):
        for program in ("parent-c", "parent-cxx"):
            self.assert_serves(self.prefix / "bin" / program, shared=False)

    def test_subproject_adds_the_library_alone(self):
        built = [
            target["name"] for target in self.targets if target["type"] != "custom" or target["installed"]
        ]
        self.assertCountEqual(built, ["umsh", "backend-table", "parent-c", "parent-cxx"])
        self.assertEqual(self.tests, [])


if __name__ == "__main__":
    main()
