#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Draws each row's speedup from `umsh-bench --json` reports of one device.

A row that is in several reports gets their median, and a line from the worst to the best.
"""

import argparse
import json
import math
import sys
from pathlib import Path
from statistics import median
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

Speedups = dict[str, list[float]]

ROWS_IN_A_COLUMN = 60
FASTER, SLOWER = "#0072b2", "#d55e00"
# Text stays text and ids are fixed, so that the file is small and the same each time.
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "umsh",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8,
    "text.parse_math": False,
}


def read(paths: list[Path], leave_out: tuple[str, ...]) -> tuple[str, Speedups]:
    """The device, and the speedups of the rows that have a baseline, in the reports' order."""
    devices: set[str] = set()
    speedups: Speedups = {}
    for path in paths:
        try:
            report = json.loads(path.read_bytes())
            devices.add(f"{report['device']} ({report['driver']}){', --quick' if report['quick'] else ''}")
            for row in report["rows"]:
                if row["speedup"] is not None and not row["name"].startswith(leave_out):
                    speedups.setdefault(row["name"], []).append(float(row["speedup"]))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is no report of umsh-bench --json: {error!r}") from error
    if len(devices) > 1:
        raise ValueError(f"the reports are of different runs: {' and '.join(sorted(devices))}")
    if not speedups:
        raise ValueError("no row has a baseline")
    return devices.pop(), speedups


def draw_column(axes: Axes, rows: Speedups, height: int) -> None:
    places = range(len(rows))
    middles = [median(runs) for runs in rows.values()]
    axes.hlines(places, 1, middles, [FASTER if middle >= 1 else SLOWER for middle in middles], linewidth=7)
    axes.axvline(1, color="black", linewidth=0.8)
    for place, ((name, runs), middle) in enumerate(zip(rows.items(), middles, strict=True)):
        axes.text(-0.01, place, name, transform=axes.get_yaxis_transform(), ha="right", va="center")
        axes.text(max(1, *runs) * 1.12, place, f"{middle:.{2 if middle < 10 else 0}f}", va="center")
        if len(runs) > 1:
            axes.hlines(place, min(runs), max(runs), "black")
    axes.set(
        xscale="log", ylim=(height - 0.3, -0.7), yticks=[], xlabel="speedup (1 is parity with the baseline)"
    )
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
    axes.set_axisbelow(True)
    axes.grid(axis="x", color="0.88")
    axes.spines[["left", "right", "top"]].set_visible(False)


def draw(device: str, speedups: Speedups) -> Figure:
    rows = list(speedups.items())
    columns = math.ceil(len(rows) / ROWS_IN_A_COLUMN)
    height = math.ceil(len(rows) / columns)
    figure = Figure(figsize=(5.5 * columns, 1 + 0.15 * height), layout="constrained")
    figure.suptitle(f"libumsh on {device}")
    for column, axes in enumerate(figure.subplots(1, columns, squeeze=False)[0]):
        draw_column(axes, dict(rows[column * height : (column + 1) * height]), height)
        axes.set_xlim(min(0.1, *map(min, speedups.values())) / 1.2, max(10, *map(max, speedups.values())) * 3)
    return figure


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="NAME.svg or NAME.png")
    parser.add_argument(
        "--without", action="append", default=[], metavar="PREFIX", help="leave out the rows that begin so"
    )
    args = parser.parse_args(arguments)
    try:
        with matplotlib.rc_context(STYLE):
            figure = draw(*read(args.reports, tuple(args.without)))
            figure.savefig(args.output, metadata={"Creator": None, "Date": None})
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
