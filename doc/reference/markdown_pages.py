# SPDX-License-Identifier: Apache-2.0
"""The parts of a Markdown page that the HTML build rewrites and test/docs/ checks."""

import re

FENCE = re.compile(
    r"(?:^<!-- (?P<check>from|given|prints): ?(?P<argument>.*?) ?-->\n)?"
    r"^(?P<indent> *)```(?P<language>.*)\n(?P<code>(?:.*\n)*?)(?P=indent)```$",
    re.MULTILINE,
)
HEADING = re.compile(r"^(#+) (.+)$", re.MULTILINE)
LINK = re.compile(r"(!?)\[([^\]]+)\]\(([^)\s]+)\)")


def anchor_of(title: str) -> str:
    """The anchor that git hosts give a heading."""
    return re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
