# SPDX-License-Identifier: Apache-2.0
"""Runs umsh-probe and umsh-bench, whose paths are the arguments, as a user would."""

import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

PROBE, BENCH = sys.argv[1:3]
MANUALS = Path(__file__).resolve().parents[2] / "bench" / "tool"


class Tools(unittest.TestCase):
    def run_tool(self, *command, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)
        self.assertEqual(result.returncode, status, f"{result.stdout}\n{result.stderr}")
        return result

    def test_the_manuals_name_every_option(self):
        for tool in (PROBE, BENCH):
            name = Path(tool).name
            self.assertRegex(self.run_tool(tool, "--version").stdout, rf"^{name} \d+\.\d+\.\d+$")
            options = set(re.findall(r"--[a-z-]+", self.run_tool(tool, "--help").stdout))
            manual = (MANUALS / f"{name}.1").read_text().replace("\\-", "-")
            self.assertEqual(options, set(re.findall(r"--[a-z-]+", manual)))

    def test_mistakes_are_named(self):
        for tool in (PROBE, BENCH):
            self.assertIn("--frobnicate", self.run_tool(tool, "--frobnicate", status=2).stderr)
        self.assertIn("nothing/", self.run_tool(BENCH, "open", "nothing/", status=2).stderr)
        self.assertIn("opencl:99", self.run_tool(BENCH, "--device", "opencl:99", status=1).stderr)

    def test_a_report_that_is_lost_fails(self):
        with Path("/dev/full").open("w") as full:
            self.assertIn("standard output", self.run_tool(BENCH, "--list", status=1, stdout=full).stderr)

    def test_the_probe_reports_without_a_device(self):
        report = json.loads(self.run_tool(PROBE, "--json", "--device", b'"\xff\\', status=1).stdout)
        self.assertIn(os.environ["UMSH_DEVICE"], [device["id"] for device in report["devices"]])
        self.assertEqual([failure["part"] for failure in report["failures"]], ["open"])

    def test_the_probe_prints_tables(self):
        text = self.run_tool(PROBE).stdout
        self.assertRegex(text, rf"\[device\]\n  id +{os.environ['UMSH_DEVICE']}\n")
        self.assertTrue(text.endswith("[failures]\n  none\n"), text)

    def test_the_self_test_tries_all_that_is_claimed(self):
        report = json.loads(self.run_tool(PROBE, "--self-test", "--quick", "--json").stdout)
        tried = {check["check"] for check in report["self_test"] if check["rounds"] > 0}
        claimed = {f"backing/{route['route']}/boundary" for route in report["routes"] if route["scope"]}
        claimed |= {f"backing/{r['route']}/live" for r in report["routes"] if r["scope"] == "running kernel"}
        claimed |= {"control/channel/boundary", "control/queue-signal"}
        if any(operation["scope"] == "running kernel" for operation in report["control"]):
            claimed |= {c["check"] for c in report["self_test"] if not c["check"].startswith("backing/")}
            self.assertTrue(any(cell["rounds"] > 0 for cell in report["matrix"]))
        self.assertLessEqual(claimed, tried)

    def test_every_row_is_measured_or_skipped(self):
        report = json.loads(self.run_tool(BENCH, "--quick", "--json").stdout)
        names = [row["name"] for row in report["rows"] + report["skipped"]]
        self.assertCountEqual(names, set(self.run_tool(BENCH, "--list").stdout.split()))
        self.assertTrue(all(row["reason"] for row in report["skipped"]))
        for row in report["rows"]:
            self.assertGreater(row["value"], 0, row)
            if row["baseline"]:
                ratio = row["baseline_value"] / row["value"]
                self.assertAlmostEqual(row["speedup"], 1 / ratio if row["unit"].endswith("/s") else ratio)
            if row["name"].startswith("scale/"):
                self.assertAlmostEqual(row["time_growth"], row["value"] / row["tenth_ms"])
            if row["name"].startswith("roundtrip/busy-"):
                self.assertLessEqual(row["p999"], row["worst_us"])
                self.assertLessEqual(row["baseline_p999"], row["baseline_worst_us"])

    def test_a_prefix_selects_rows_of_the_table(self):
        text = self.run_tool(BENCH, "--quick", "query/").stdout
        self.assertEqual(re.findall(r"^(\S+/\S+) .*x$", text, re.MULTILINE), ["query/plan", "query/policy"])


unittest.main(argv=sys.argv[:1])
