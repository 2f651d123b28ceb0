# SPDX-License-Identifier: Apache-2.0
"""The Debian packages, built with JetPack 6's GCC and Meson. They are unpacked; bare-debian installs them."""

import re
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from consumers import Consumers
from user import CHECKOUT, OLDEST_MESON, ONLY_PTX, main


class Debs(Consumers, unittest.TestCase):
    @classmethod
    def install(cls):
        user = cls.user
        user.run("git", "clone", "--quiet", user.repository(), cls.source)
        user.run(
            *("dpkg-buildpackage", "--build=binary", "--no-sign", "--no-pre-clean"),
            cwd=cls.source,
            CC="gcc-11",
            CXX="g++-11",
            PATH=f"{Path(OLDEST_MESON).parent}:{user.environment['PATH']}",
            DEB_BUILD_OPTIONS="noopt noautodbgsym",
            DEB_CXXFLAGS_APPEND="-g0 -Wno-error=shadow -Wno-error=subobject-linkage",
            DPKG_DEB_COMPRESSOR_LEVEL=0,
            UMSH_MESON_OPTIONS=" ".join(["-Dunity=on", "-Dunity_size=999", f"-D{ONLY_PTX}", "-Dwerror=true"]),
        )
        cls.debs = {deb.name.partition("_")[0]: deb for deb in user.home.glob("*.deb")}
        # It takes as long as all the other cases together.
        background = ThreadPoolExecutor()
        cls.addClassCleanup(background.shutdown)
        cls.lintian = background.submit(user.attempt, "lintian", "--fail-on", "error", *cls.debs.values())

        cls.root = user.home / "root"
        for deb in cls.debs.values():
            user.run("dpkg-deb", "--extract", deb, cls.root)
        return cls.root / "usr"

    def setUp(self):
        self.user.environment["PKG_CONFIG_SYSROOT_DIR"] = str(self.root)
        self.version = re.search(r"\bversion: '(.*)'", (CHECKOUT / "meson.build").read_text())[1]

    def test_packages_have_the_project_s_version(self):
        versions = {name: deb.name.split("_")[1] for name, deb in self.debs.items()}
        names = ["libumsh1", "libumsh-dev", "umsh-tools", "umsh-dkms", "libumsh-doc"]
        self.assertEqual(versions, dict.fromkeys(names, self.version))

    def test_symbols_file_lists_the_exports(self):
        listed = self.user.run("dpkg-deb", "--info", self.debs["libumsh1"], "symbols")
        exports = re.findall(r"umsh_\w+(?=;)", (CHECKOUT / "lib/libumsh.map").read_text())
        self.assertCountEqual(re.findall(r"^ (umsh_\w+)@", listed, re.MULTILINE), exports)

    def test_nothing_depends_on_cuda(self):
        for deb in self.debs.values():
            self.assertNotRegex(self.user.run("dpkg-deb", "--field", deb, "Depends"), "cuda|nvidia")

    def test_man_pages_name_each_option_of_the_tools(self):
        for tool in ("umsh-probe", "umsh-bench"):
            program = self.prefix / "bin" / tool
            version = self.user.run(program, "--version", LD_LIBRARY_PATH=self.libdir)
            self.assertEqual(version, f"{tool} {self.version}\n")
            usage = self.user.run(program, "--help", LD_LIBRARY_PATH=self.libdir)
            page = self.user.run("zcat", self.prefix / f"share/man/man1/{tool}.1.gz").replace("\\-", "-")
            option = re.compile(r"--[a-z][a-z-]*")
            self.assertEqual(set(option.findall(page)), set(option.findall(usage)))

    def test_installed_bench_has_its_rows(self):
        command = [self.prefix / "bin/umsh-bench", "--quick", "--list", "roundtrip/"]
        self.assertIn("roundtrip/64", self.user.run(*command, LD_LIBRARY_PATH=self.libdir))

    def test_dkms_gets_each_source(self):
        sources = [path.name for path in (CHECKOUT / "kernel").glob("*.[ch]")]
        packed = [path.name for path in (self.prefix / f"src/umsh-{self.version}").iterdir()]
        self.assertCountEqual(packed, [*sources, "Kbuild", "dkms.conf"])
        self.assertTrue((self.root / "lib/udev/rules.d/60-umsh.rules").is_file())

    def test_manual_is_packed(self):
        for file in ("html/index.html", "examples/serve_opencl.c"):
            self.assertTrue((self.prefix / "share/doc/libumsh-dev" / file).is_file(), file)

    def test_when_lintian_ends_it_has_found_no_error(self):
        result = self.lintian.result()
        self.assertEqual(result.returncode, 0, result.stdout)


if __name__ == "__main__":
    main()
