# SPDX-License-Identifier: Apache-2.0
"""Counts the cases in Meson's test log, so that a skip inside a passing program is not taken for a pass."""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

CMOCKA_CASE = re.compile(
    r"^\[ RUN +\] ([^\n]+)$.*?^\[ +(OK|SKIPPED|FAILED) +\] \1$", re.MULTILINE | re.DOTALL
)
VERDICTS = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped", "SKIPPED": "skipped"}


def cases(program: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each cmocka case's name and verdict, and the program's own where its cases do not account for it."""
    verdict = VERDICTS.get(program["result"], "failed")
    found = [(name, VERDICTS.get(word, "failed")) for name, word in CMOCKA_CASE.findall(program["stdout"])]
    if program["result"] == "EXPECTEDFAIL":
        found = []
    for name, case_verdict in found:
        yield f"{program['name']}: {name}", case_verdict
    if not found or (verdict != "passed" and all(case_verdict != verdict for _, case_verdict in found)):
        yield program["name"], verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--expected-skips", type=Path, help="patterns, one a line; any other skip fails")
    args = parser.parse_args()

    expected = args.expected_skips.read_text().splitlines() if args.expected_skips else ["*"]
    programs = args.log.read_text().splitlines() if args.log.exists() else []
    counts: Counter[str] = Counter()
    for program in programs:
        for name, verdict in cases(json.loads(program)):
            if verdict == "skipped" and not any(fnmatchcase(name, pattern) for pattern in expected):
                print(f"failed: {name} was skipped, but should run here")
                counts["failed"] += 1
                continue
            if verdict != "passed":
                print(f"{verdict}: {name}")
            counts[verdict] += 1
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
