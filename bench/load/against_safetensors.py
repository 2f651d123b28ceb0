#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Times umsh_map_file against safetensors' load_file to an NVIDIA GPU, until a kernel has read every byte.

Prints rows as umsh-bench --json does. Needs doc/examples/safetensors in PYTHONPATH.
"""

import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import torch
import umsh
from load_model import read_header
from safetensors.torch import load_file, save_file

SAMPLES = 5
Loader = Callable[[Path, ExitStack], list[torch.Tensor]]


def mapped(context: umsh.Context, path: Path, held: ExitStack) -> list[torch.Tensor]:
    start, entries = read_header(path)
    binding = held.enter_context(context.map_file(path))
    binding.hand_to_gpu()
    views = [
        umsh.View(binding, umsh.Side.GPU, start + entry.offset, *entry[1:]) for entry in entries.values()
    ]
    return [torch.from_dlpack(view) for view in views]


def copied(path: Path, _held: ExitStack) -> list[torch.Tensor]:
    return list(load_file(path, device="cuda").values())


def time_once(load: Loader, paths: list[Path], expected: int) -> tuple[float, float]:
    """Returns the wall and CPU seconds. Releasing the tensors is not counted."""
    with ExitStack() as held:
        wall, cpu = time.perf_counter(), time.process_time()
        tensors = [tensor for path in paths for tensor in load(path, held)]
        total = torch.stack([tensor.sum() for tensor in tensors]).sum().item()
        taken = time.perf_counter() - wall, time.process_time() - cpu
    if total != expected:
        raise SystemExit("the kernels' sum differs from the files'")
    return taken


def measure(context: umsh.Context, name: str, files: int, tensors: int, words: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as folder:
        paths = [Path(folder, f"{index}.safetensors") for index in range(files)]
        expected = 0
        for path in paths:
            data = {str(index): torch.randint(1 << 30, (words,), device="cuda") for index in range(tensors)}
            expected += sum(int(tensor.sum()) for tensor in data.values())
            save_file(data, path)
        os.sync()
        loaders: list[Loader] = [partial(mapped, context), copied]
        samples: list[list[tuple[float, float]]] = [[], []]
        for _ in range(SAMPLES + 1):
            for taken, load in zip(samples, loaders, strict=True):
                taken.append(time_once(load, paths, expected))
                context.trim()
    (ours, our_cpu), (theirs, their_cpu) = (
        map(statistics.median, zip(*taken[1:], strict=True)) for taken in samples
    )
    gigabytes = files * tensors * words * 8 / 1e9
    return {
        "name": name,
        "unit": "GB/s",
        "value": gigabytes / ours,
        "cpu_us": our_cpu * 1e6,
        "baseline": "safetensors load_file to the GPU",
        "baseline_value": gigabytes / theirs,
        "baseline_cpu_us": their_cpu * 1e6,
        "speedup": theirs / ours,
        "note": "libumsh leaves the data in the page cache, and safetensors in device memory",
    }


def main() -> None:
    with umsh.open_context() as context:
        rows = [
            measure(context, "load/map", 1, 16, 1 << 24),
            measure(context, "load/map/small", 500, 1, 1 << 17),
        ]
    print(json.dumps({"device": torch.cuda.get_device_name(), "rows": rows}))


if __name__ == "__main__":
    main()
