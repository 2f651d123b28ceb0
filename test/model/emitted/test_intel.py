# SPDX-License-Identifier: Apache-2.0
"""Intel's machine code, as the disassembler describes each message that a kernel sends to memory."""

import re
import tempfile
import unittest
from pathlib import Path

from listing import HERE, INCLUDE, ListingChecks, run

MESSAGE = re.compile(r"\bsend\..*rd:\d+; (.*)")

# The compiler ends each kernel that has written with a fence of its own.
EPILOGUE = re.compile(r"(?:\n.*fence(?: flushing|\.ugm\.none\.local))?\nend of thread$")

# Atomics that go through the caches, and so write their line even to read it.
CACHED_ATOMIC = r".*atomic int64 (?!store|move).*"


class IntelChecks(ListingChecks):
    device: str
    source: str
    defines: str

    @classmethod
    def setUpClass(cls):
        options = f'-cl-std=CL3.0 -Werror -I "{INCLUDE}" -I "{HERE}" -DUMSH_INTEL_GPU {cls.defines}'
        with tempfile.TemporaryDirectory() as folder:
            output = ["-output", "kernels", "-output_no_suffix", "-out_dir", folder]
            run(
                "ocloc",
                "compile",
                "-file",
                HERE / cls.source,
                "-device",
                cls.device,
                "-options",
                options,
                *output,
            )
            run(
                "ocloc",
                "disasm",
                "-file",
                f"{folder}/kernels",
                "-device",
                cls.device,
                "-dump",
                f"{folder}/text",
            )
            cls.code = {
                path.name.removesuffix("_KernelHeap.asm"): EPILOGUE.sub(
                    "", "\n".join(MESSAGE.findall(path.read_text()))
                )
                for path in Path(folder, "text").glob("*_KernelHeap.asm")
            }

    def test_the_cpus_lines_are_not_polled_with_a_cached_atomic(self):
        self.assert_in_order("mutex_lock", CACHED_ATOMIC)
        self.assert_none(
            CACHED_ATOMIC, "signal_wait", "token_acquire", "tagged_receive", "plain_receive", "read_bypass"
        )


class RaptorLake(IntelChecks, unittest.TestCase):
    device = "0xa780"
    source = "kernels.h"
    defines = ""
    fence = r"fence flushing$"  # every load has the other kind
    read = r".*(?:gathering|surface) read.*"
    write = r".*(?:scattering|surface) write.*"

    def setUp(self):
        self.steps = {
            "load": rf"fence flushing L1\n{self.read}",
            "store": r"atomic int64 (?:store|move)",
            "acquire": r"fence flushing L1$",
            "release": r"fence flushing$",
            "seq_cst": r"fence flushing L1$",
            "plain_load": self.read,
            "plain_store": self.write,
        }


class Dg2(IntelChecks, unittest.TestCase):
    device = "dg2"
    source = "dg2.cl"
    defines = "-DUMSH_INTEL_LSC"
    fence = r"^fence\..*"

    def setUp(self):
        eviction = r"fence\.ugm\.clean\.group"  # see dg2.cl
        order = r"fence\.ugm\.evict\.gpu\nfence\.tgm\.evict\.gpu"
        self.steps = {
            "load": r"^atomic_load\.ugm\.d64\.a64\.uc\.uc$",
            "store": r"^store\.ugm\.d64\.a64\.uc\.uc$",
            "acquire": rf"{order}\n{eviction}",
            "release": order,
            "seq_cst": rf"{eviction}\n{order}",
            "plain_load": r"gathering read",
            "plain_store": r"scattering write",
        }
        self.publish = rf"{eviction}\n{order}"

    def test_writes_are_evicted_before_they_are_announced(self):
        for function in ("signal_set", "token_release", "mutex_unlock", "tagged_send", "plain_send"):
            self.assert_in_order(function, self.publish, self.steps["store"])

    def test_slots_bypass_both_caches(self):
        self.assert_in_order("plain_receive", r"^load\.ugm\.d64\.a64\.uc\.uc$")
        self.assert_in_order("plain_send", r"^store\.ugm\.d8u32\.a64\.uc\.uc$")
        self.assert_none(r"^(?:atomic_load|load|store)\.ugm(?!.*\.uc\.uc$).*")
