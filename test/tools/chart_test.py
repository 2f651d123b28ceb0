# SPDX-License-Identifier: Apache-2.0
"""Runs bench/chart.py, which needs matplotlib, on made-up reports."""

import json
import runpy
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

main = runpy.run_path(str(Path(__file__).resolve().parents[2] / "bench" / "chart.py"))["main"]


class Chart(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.output = self.folder / "chart.svg"

    def report(self, name, speedups, device="<A & $B$>"):
        rows = [{"name": row, "speedup": speedup} for row, speedup in speedups.items()]
        path = self.folder / name
        path.write_text(json.dumps({"device": device, "driver": "1.0", "quick": False, "rows": rows}))
        return path

    def draw(self, *arguments):
        main([str(argument) for argument in ["-o", self.output, *arguments]])

    def test_each_row_gets_its_median_in_the_same_bytes_each_time(self):
        arguments = [
            self.report("1", {"a/fast": 9, "a/alone": None, "b/unwanted": 2}),
            self.report("2", {"a/fast": 2.5, "a/slow": 0.04}),
            self.report("3", {"a/fast": 1.5}),
            "--without=b/",
        ]
        self.draw(*arguments)
        first = self.output.read_bytes()
        texts = [text.text for text in ElementTree.fromstring(first).iterfind(".//{*}text")]
        self.assertEqual(texts[-5:], ["a/fast", "2.50", "a/slow", "0.04", "libumsh on <A & $B$> (1.0)"])
        self.assertNotIn(b"a/alone", first)
        self.assertNotIn(b"b/unwanted", first)
        self.output.unlink()
        self.draw(*arguments)
        self.assertEqual(self.output.read_bytes(), first)

    def test_bad_input_is_named(self):
        table = self.folder / "table.txt"
        table.write_text("row median")
        for reports, words in [
            ([table], "table.txt is no report"),
            (
                [self.report("1", {"a": 1}, "One"), self.report("2", {"a": 1}, "Two")],
                "One (1.0) and Two (1.0)",
            ),
        ]:
            with self.assertRaises(SystemExit) as refusal:
                self.draw(*reports)
            self.assertIn(words, refusal.exception.code)
            self.assertFalse(self.output.exists())


unittest.main()
