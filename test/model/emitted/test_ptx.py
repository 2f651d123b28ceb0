# SPDX-License-Identifier: Apache-2.0
"""The PTX for Orin and Spark."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from listing import HERE, INCLUDE, ListingChecks, run

NVCC = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()
ACCESS = re.compile(r"\b(?:ld|st|atom|red|fence|membar)\.(?!param)[\w.:]+")


class PtxChecks(ListingChecks):
    architecture: str
    acquire: str
    release: str
    fence = r"^(?:fence|membar)"

    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            ptx = Path(folder, "kernels.ptx")
            arch = f"-arch={cls.architecture}"
            run(NVCC, "-x", "cu", "-std=c++17", "-ptx", arch, "-I", INCLUDE, HERE / "kernels.h", "-o", ptx)
            run(NVCC, "-cubin", arch, ptx, "-o", ptx.with_suffix(".cubin"))
            _, *parts = re.split(r"\.entry (\w+)", ptx.read_text())
        bodies = zip(parts[::2], parts[1::2], strict=True)
        cls.code = {name: "\n".join(ACCESS.findall(body)) for name, body in bodies}
        cls.steps = {
            "load": r"^ld\.relaxed\.sys(?:\.global)?\.[ub]64$",
            "store": r"^st\.relaxed\.sys(?:\.global)?\.[ub]64$",
            "acquire": rf"^fence\.{cls.acquire}\.sys$",
            "release": rf"^fence\.{cls.release}\.sys$",
            "seq_cst": r"^fence\.sc\.sys$",
            "plain_load": r"^ld\.global\.[ub]64$",
            "plain_store": r"^st\.global\.[ub]64$",
        }

    def test_every_read_modify_write_stays_on_the_gpu(self):
        self.assert_in_order("mutex_lock", r"^atom\.relaxed\.gpu\.")
        self.assert_none(r"^(?:atom|red)\.(?!relaxed\.gpu\.).*")

    def test_a_mutex_is_ordered_among_the_gpus_threads(self):
        self.assert_in_order("mutex_lock", r"^atom\.", rf"^fence\.{self.acquire}\.gpu$")
        self.assert_in_order("mutex_unlock", rf"^fence\.{self.release}\.gpu$", r"^atom\.")

    def test_control_words_cross_the_link_one_at_a_time(self):
        protocols = [name for name in self.code if name.startswith(("signal", "token", "mutex", "tagged"))]
        self.assert_none(r"^(?:ld|st)\..*\.sys\b(?!(?:\.global)?\.[ub]64$).*", *protocols)

    def test_nothing_rests_on_a_hint(self):
        self.assert_none(r".*\.(?:nc|cv|wt|cg|cs|lu)\b.*")


class Orin(PtxChecks, unittest.TestCase):
    architecture = "sm_87"
    acquire = release = "acq_rel"


class Spark(PtxChecks, unittest.TestCase):
    architecture = "sm_121"
    acquire = "acquire"
    release = "release"
