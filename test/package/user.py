# SPDX-License-Identifier: Apache-2.0
"""A user who is not root, with a home of their own outside the checkout and a plain environment."""

import ctypes
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
OLDEST_MESON = os.environ.get("UMSH_OLDEST_MESON")
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")

# One unit compiles in a tenth of the time. CUDA code is left as PTX, which runs on any GPU.
QUICKLY = ["-Doptimization=0", "-Ddebug=false", "-Dunity=on", "-Dunity_size=999"]
ONLY_PTX = "gpu_architectures=none"


def have_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


class User:
    def __init__(self):
        self.home = Path(tempfile.mkdtemp(prefix="umsh-package-"))
        self.identity = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.give(self.home)
        path = ["/usr/bin", "/bin", *([str(Path(NVCC).parent)] if NVCC else [])]
        self.environment = {
            "HOME": str(self.home),
            "PATH": ":".join(path),
            "LC_ALL": "C.UTF-8",
            "CCACHE_DISABLE": "1",
            "UMSH_DEVICE": "opencl:0",
        }

    def leave(self):
        shutil.rmtree(self.home)

    def give(self, path):
        if self.identity:
            subprocess.run(["chown", "-R", "{user}:{group}".format(**self.identity), path], check=True)

    def copy(self, source):
        """Copies a folder into the home. The original may lie where the user cannot read."""
        copy = shutil.copytree(source, self.home / source.name, ignore=shutil.ignore_patterns("target"))
        self.give(copy)
        return copy

    def repository(self):
        """The URL of a repository that holds the checkout's last commit."""
        path = self.home / "libumsh.git"
        subprocess.run(
            ["git", "clone", "--quiet", "--bare", "--depth=1", CHECKOUT.as_uri(), path], check=True
        )
        self.give(path)
        return path.as_uri()

    def attempt(self, *command, cwd=".", **variables):
        start = time.monotonic()
        result = subprocess.run(
            command,
            cwd=self.home / cwd,
            env=self.environment | {name: str(value) for name, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **self.identity,
        )
        print(f"{time.monotonic() - start:6.1f} s: {' '.join(map(str, command))}\n", end="")
        return result

    def run(self, *command, **settings):
        result = self.attempt(*command, **settings)
        if result.returncode != 0:
            raise AssertionError(f"{command[0]} ended with {result.returncode}:\n{result.stdout[-8000:]}")
        return result.stdout


class CmockaLines(unittest.TextTestResult):
    """Reports each case as cmocka does, so that test/tally.py sees the skipped ones."""

    def startTest(self, test):
        super().startTest(test)
        self.name = test.id().rpartition(".test_")[2]
        self.verdict = "FAILED"
        print(f"[ RUN      ] {self.name}\n", end="")  # in one piece, since threads print too

    def addSuccess(self, test):
        self.verdict = "OK"

    def addSkip(self, test, reason):
        print(reason)
        self.verdict = "SKIPPED"

    def stopTest(self, test):
        super().stopTest(test)
        print(f"[ {self.verdict:>8} ] {self.name}\n", end="")


def main():
    if not (CHECKOUT / ".git").exists():
        print("This packages the last commit, so it needs a git checkout.")
        sys.exit(77)
    if OLDEST_MESON is None:
        print("This needs the tools that `test/run --suite package` installs, and UMSH_OLDEST_MESON.")
        sys.exit(77)
    unittest.main(testRunner=unittest.TextTestRunner(resultclass=CmockaLines, verbosity=0))
