# SPDX-License-Identifier: Apache-2.0
"""The count that test/run ends with, on logs in Meson's and cmocka's formats."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TALLY = Path(__file__).resolve().parents[1] / "tally.py"
PASSES = "[ RUN      ] one\nnoise\n[       OK ] one\n"
SKIPS = "[ RUN      ] two\n[  SKIPPED ] two\n[==========] 2 test(s) run.\n"


def tally(*programs, expected_skips="*"):
    with tempfile.TemporaryDirectory() as folder:
        log, skips = Path(folder, "log"), Path(folder, "skips")
        entries = ({"name": "program", "result": result, "stdout": stdout} for result, stdout in programs)
        log.write_text("\n".join(map(json.dumps, entries)))
        skips.write_text(expected_skips)
        command = [sys.executable, TALLY, log, "--expected-skips", skips]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    return result.returncode, result.stdout.splitlines()[-1]


class Tally(unittest.TestCase):
    def test_a_skip_is_not_a_pass(self):
        counted = tally(("OK", PASSES + SKIPS), ("SKIP", ""), ("OK", ""))
        self.assertEqual(counted, (0, "2 passed, 0 failed, 2 skipped"))

    def test_a_crash_after_passing_cases_fails(self):
        counted = tally(("FAIL", PASSES + "[ RUN      ] two\n"), ("TIMEOUT", ""))
        self.assertEqual(counted, (1, "1 passed, 2 failed, 0 skipped"))

    def test_an_unexpected_skip_fails(self):
        counted = tally(("OK", PASSES + SKIPS), ("SKIP", ""), expected_skips="*: two")
        self.assertEqual(counted, (1, "1 passed, 1 failed, 1 skipped"))

    def test_running_nothing_fails(self):
        self.assertEqual(tally(), (1, "0 passed, 0 failed, 0 skipped"))


unittest.main()
