# SPDX-License-Identifier: Apache-2.0
"""The tarball of `meson dist`, built by the system's compiler and installed in the user's home."""

import shutil
import unittest

from consumers import Consumers
from user import OLDEST_MESON, ONLY_PTX, QUICKLY, main


class Tarball(Consumers, unittest.TestCase):
    @classmethod
    def install(cls):
        user = cls.user
        clone = cls.source / "clone"
        user.run("git", "clone", "--quiet", user.repository(), clone)
        # The oldest Meson also reads the tests' and examples' build files here.
        user.run(OLDEST_MESON, "setup", "--fatal-meson-warnings", "build", cwd=clone)
        user.run(OLDEST_MESON, "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=clone)
        (tarball,) = clone.glob("build/meson-dist/libumsh-*.tar.gz")
        user.run("tar", "--extract", "--strip-components=1", "--file", tarball, cwd=cls.source)
        shutil.rmtree(clone)

        prefix = user.home / "with space"
        library_alone = ["-Dtests=false", "-Dbench=false", "-Dexamples=false", "-Ddocs=disabled"]
        options = [f"--prefix={prefix}", "-Ddefault_library=both", f"-D{ONLY_PTX}", *library_alone, *QUICKLY]
        user.run("meson", "setup", "build", *options, cwd=cls.source)
        user.run("meson", "install", "-C", "build", cwd=cls.source)
        return prefix


if __name__ == "__main__":
    main()
