# SPDX-License-Identifier: Apache-2.0
"""Runs the frame pipeline example: pipeline_test.py EXAMPLE COUNTING_LIBRARY."""

import os
import re
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

EXAMPLE, COUNTER = sys.argv[1:3]


def run(*arguments, **environment):
    return subprocess.run(
        [EXAMPLE, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


class Pipeline(unittest.TestCase):
    def count(self, frames):
        result = run(frames, 320, 180, LD_PRELOAD=str(Path(COUNTER).resolve()))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(f"read {frames} frames", result.stdout)
        counts = re.findall(r"large: (\d+) copies, (\d+) allocations", result.stderr)
        return [int(count) for count in counts[-1]]

    def test_full_hd_frames_arrive_right(self):
        result = run(6)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("read 6 frames", result.stdout)

    def test_more_frames_copy_and_allocate_no_more(self):
        self.count(8)  # Fills the runtime's cache of built kernels.
        copies, allocations = self.count(8)
        self.assertGreater(allocations, 0)
        later_copies, later_allocations = self.count(1008)
        self.assertLessEqual(later_copies, copies)
        # A runtime's threads each set up a heap when they first get work.
        self.assertLessEqual(later_allocations, allocations + os.cpu_count())

    def test_a_killed_stage_ends_the_others(self):
        for victim in range(3):
            command = [EXAMPLE, "1000000000", "320", "180"]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as pipeline:
                try:
                    os.kill(running_stages(pipeline)[victim], signal.SIGKILL)
                    _, errors = pipeline.communicate(timeout=45)
                finally:
                    pipeline.kill()
            self.assertEqual(errors.count("peer gone:"), 2, errors)

    def test_a_missing_camera_is_named(self):
        result = run(8, 320, 180, "/nonexistent")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("/nonexistent: No such file", result.stderr)


def running_stages(pipeline):
    """Waits until both children have attached, which they do before they map their ring."""
    parent = pipeline.pid
    for _ in range(6000):
        if pipeline.poll() is not None:
            raise ChildProcessError(pipeline.stderr.read())
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        try:
            mapped = [Path(f"/proc/{child}/maps").read_text().count("memfd:umsh") for child in children]
        except OSError:  # A compiler that the runtime started has ended.
            continue
        if mapped == [3, 3]:
            return [parent, *map(int, children)]
        time.sleep(0.01)
    raise TimeoutError("the stages did not start")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
