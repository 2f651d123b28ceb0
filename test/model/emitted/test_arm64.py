# SPDX-License-Identifier: Apache-2.0
"""The arm64 object code of the host port and of the cache maintenance."""

import re
import tempfile
import unittest

from listing import HERE, INCLUDE, ListingChecks, run

LIB = INCLUDE.parent / "lib"
INSTRUCTION = re.compile(r"^ +[0-9a-f]+:\t(.*)", re.MULTILINE)


def disassemble(source):
    with tempfile.NamedTemporaryFile(suffix=".o") as output:
        includes = ["-I", INCLUDE, "-I", LIB]
        run(
            "aarch64-linux-gnu-g++",
            "-std=c++20",
            "-O2",
            *includes,
            "-x",
            "c++",
            "-c",
            source,
            "-o",
            output.name,
        )
        text = run("aarch64-linux-gnu-objdump", "-dC", "--no-show-raw-insn", output.name)
    _, *parts = re.split(r"^[0-9a-f]+ <([\w:]+).*>:$", text.replace("umsh::arch::", ""), flags=re.MULTILINE)
    bodies = zip(parts[::2], parts[1::2], strict=True)
    return {name: "\n".join(INSTRUCTION.findall(body)).replace("\t", " ") for name, body in bodies}


class Arm64(ListingChecks, unittest.TestCase):
    fence = r"^(?:dmb|dsb).*"

    @classmethod
    def setUpClass(cls):
        cls.code = disassemble(HERE / "kernels.h") | disassemble(LIB / "arch/arm64.cpp")
        load = r"^ldr x\d+, \[x"
        store = r"^str x\d+, \[x"
        cls.steps = {
            "load": load,
            "store": store,
            "acquire": r"^dmb oshld$",
            "release": r"^dmb osh$",
            "seq_cst": r"^dmb osh$",
            "plain_load": load,
            "plain_store": store,
        }

    def test_no_barrier_stops_at_the_inner_domain(self):
        self.assert_none(r"^(?:dmb|dsb) [in]sh.*")

    def test_maintenance_reaches_the_point_of_coherency_and_is_awaited(self):
        self.assert_in_order("clean", r"^dc cvac,", r"^dsb sy$")
        self.assert_in_order("invalidate", r"^dmb osh$", r"^dc civac,", r"^dsb sy$")
        self.assert_none(r"^dc (?!cvac|civac).*")

    def test_uncached_memory_has_its_barriers(self):
        self.assert_in_order("drain_stores", r"^dsb st$")
        self.assert_in_order("order_loads", r"^dmb osh$")
        self.assert_in_order("stream_store", r"^stnp ", r"^dsb st$")
        self.assert_in_order("stream_load", r"^dmb osh$", r"^ldnp ")
