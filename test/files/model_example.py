#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Usage: model_example.py gpt2|types|cuda doc/examples/safetensors/load_model.py"""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(sys.argv[2]).resolve()
SKIPPED = 77


def skip_without(*packages):
    for package in packages:
        if importlib.util.find_spec(package) is None:
            print(f"{package} is not installed", file=sys.stderr)
            sys.exit(SKIPPED)


def run_example(expected, *arguments, status=0):
    command = [sys.executable, "-B", EXAMPLE, *arguments]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    print(result.stdout)
    assert result.returncode == status
    assert expected in result.stdout
    return result.stdout


def gpt2(_folder):
    assert "100%" in run_example("All 160 tensors lie in the binding")


def types(folder):
    import torch
    from safetensors.torch import save_file

    kinds = [torch.float64, torch.float16, torch.bfloat16, torch.int64, torch.int8, torch.uint8, torch.bool]
    tensors = {str(kind): torch.arange(15).reshape(3, 5).to(kind) for kind in kinds}
    path = folder / "types.safetensors"
    save_file(tensors | {"scalar": torch.tensor(1.5), "empty": torch.zeros(0, 3)}, path, {"a": "b"})
    run_example("All 9 tensors", path)
    path.write_bytes(path.read_bytes()[:-1])
    run_example("cannot load", path, status=1)


def cuda(folder):
    skip_without("cupy")
    import cupy
    import torch
    from safetensors.torch import save_file

    if not torch.cuda.is_available():
        sys.exit(SKIPPED)
    torch.manual_seed(1)
    weights = {f"layer{index}": torch.rand(4096, 8192, device="cuda") for index in range(16)}
    path = folder / "generated.safetensors"
    save_file(weights, path)
    assert path.stat().st_size > 2 << 30
    run_example("All 16 tensors lie in the binding", path, "--cuda")

    sys.dont_write_bytecode = True
    sys.path.insert(0, str(EXAMPLE.parent))
    import load_model
    import umsh

    arrays, addresses = load_model.load(path, umsh.Side.GPU, cupy.from_dlpack)
    assert arrays.keys() == weights.keys()
    for name, array in arrays.items():
        assert array.data.ptr == addresses[name]
        assert cupy.array_equal(array, cupy.from_dlpack(weights[name]))
    print("CuPy reads the same tensors in place.")


if __name__ == "__main__":
    skip_without("torch", "safetensors", "huggingface_hub", "tqdm")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        {"gpt2": gpt2, "types": types, "cuda": cuda}[sys.argv[1]](Path(scratch))
