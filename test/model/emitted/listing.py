# SPDX-License-Identifier: Apache-2.0
"""What every port's machine code must show, in terms that each target translates."""

import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[2] / "include"

# Each call has these steps in this order, among others.
ORDERED = {
    "signal_set": ["release", "store"],
    "signal_wait": ["load", "acquire"],
    "token_acquire": ["load", "acquire"],
    "token_release": ["release", "store"],
    "mutex_lock": ["store", "seq_cst", "load"],
    "mutex_unlock": ["release", "store"],
    "tagged_send": ["release", "store"],
    "tagged_receive": ["load", "acquire"],
    "plain_send": ["release", "store"],
    "plain_receive": ["acquire", "release", "store"],
    "read_after_invalidate": ["acquire", "plain_load"],
    "write_then_flush": ["plain_store", "release"],
}

# These have the one access, and no fence.
UNORDERED = {
    "signal_set_relaxed": "store",
    "read_bypass": "load",
    "write_bypass": "store",
    "read_alone": "plain_load",
    "write_alone": "plain_store",
}

# A wait fences where it finds the other side gone, so these twins differ by a count.
WAITING = ["signal_wait", "tagged_send", "tagged_receive"]


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


class ListingChecks:
    """A mixin for test cases."""

    code: dict[str, str]  # each function's instructions, one a line
    steps: dict[str, str]  # a pattern for each step
    fence: str  # a pattern for any fence

    def assert_in_order(self, function, *patterns):
        rest = self.code[function]
        for pattern in patterns:
            found = re.search(pattern, rest, re.MULTILINE)
            self.assertTrue(found, f"{function} lacks {pattern} in its place:\n{self.code[function]}")
            rest = rest[found.end() :]

    def assert_none(self, pattern, *functions):
        for function in functions or self.code:
            self.assertEqual(re.findall(pattern, self.code[function], re.MULTILINE), [], function)

    def test_plain_calls_fence(self):
        for function, steps in ORDERED.items():
            with self.subTest(function):
                self.assert_in_order(function, *(self.steps[step] for step in steps))

    def test_relaxed_calls_do_not(self):
        for function, step in UNORDERED.items():
            with self.subTest(function):
                self.assert_in_order(function, self.steps[step])
                self.assert_none(self.fence, function)

    def test_relaxed_waits_fence_less(self):
        for function in WAITING:
            ordered, relaxed = (
                len(re.findall("fence|dmb", self.code[function + s])) for s in ("", "_relaxed")
            )
            self.assertLess(relaxed, ordered, function)

    def test_nothing_is_stored_before_the_release(self):
        for function in ("signal_set", "token_release"):
            before = re.split(self.steps["release"], self.code[function], flags=re.MULTILINE)[0]
            self.assertNotRegex(before, re.compile(self.steps["store"], re.MULTILINE), function)
