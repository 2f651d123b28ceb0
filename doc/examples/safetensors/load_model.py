#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Loads a safetensors model into one binding, and uses its tensors from PyTorch with no copy."""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
import umsh
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tqdm import tqdm

LONGEST_HEADER = 100_000_000  # The format's limit.

# DLPack's type code and bits for each type of safetensors.
TYPES = {
    **{f"I{bits}": (0, bits) for bits in (8, 16, 32, 64)},
    **{f"U{bits}": (1, bits) for bits in (8, 16, 32, 64)},
    **{f"F{bits}": (2, bits) for bits in (16, 32, 64)},
    "BF16": (4, 16),
    "BOOL": (6, 8),
}


class Entry(NamedTuple):
    offset: int  # From the end of the header.
    shape: list[int]
    type_code: int
    type_bits: int


def read_header(path: Path) -> tuple[int, dict[str, Entry]]:
    """Returns where the data begin, and each tensor's place in them."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > min(LONGEST_HEADER, path.stat().st_size - 8):
            raise ValueError(f"{path} has no safetensors header")
        header = json.loads(file.read(length))
    header.pop("__metadata__", None)
    entries = {}
    for name, fields in header.items():
        if fields["dtype"] not in TYPES:
            raise ValueError(f"{name} has the type {fields['dtype']}, which this example does not know")
        begin, end = fields["data_offsets"]
        entries[name] = entry = Entry(begin, fields["shape"], *TYPES[fields["dtype"]])
        if math.prod(entry.shape) * entry.type_bits != (end - begin) * 8:
            raise ValueError(f"the shape of {name} does not fit its {end - begin} bytes")
    return 8 + length, entries


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise SystemExit(otherwise)


def load(
    path: Path, side: umsh.Side, from_dlpack: Callable[[umsh.View], Any]
) -> tuple[dict[str, Any], dict[str, int]]:
    """Returns the tensors, and the address that each has in the binding."""
    start, entries = read_header(path)
    with umsh.open_context() as context:
        # The header is left out, since it may end anywhere and the tensors must be aligned.
        with tqdm(desc=path.name, unit="B", unit_scale=True, total=path.stat().st_size - start) as bar:
            binding, report = context.bind_file(path, start, lambda done, _: bar.update(done - bar.n))
        print(f"{report.buffered_bytes} bytes came from the cache, {report.direct_bytes} from the drive.")
        # Once the binding and the context are released, the tensors keep the memory alive.
        with binding:
            if side == umsh.Side.GPU:
                binding.hand_to_gpu()
            tensors = {name: from_dlpack(umsh.View(binding, side, *entry)) for name, entry in entries.items()}
            return tensors, {name: binding.address(side) + entry.offset for name, entry in entries.items()}


def check(path: Path, tensors: dict[str, torch.Tensor], addresses: dict[str, int]) -> None:
    with safe_open(path, framework="pt") as file:
        require(sorted(file.keys()) == sorted(tensors), "the names differ from safetensors'")
        for name, tensor in tensors.items():
            require(tensor.numel() == 0 or tensor.data_ptr() == addresses[name], f"{name} was copied")
            expected = file.get_tensor(name).to(tensor.device)
            require(
                (tensor.dtype, tensor.shape) == (expected.dtype, expected.shape), f"{name} has the wrong form"
            )
            # As bytes, since a NaN equals nothing.
            same = torch.equal(tensor.flatten().view(torch.uint8), expected.flatten().view(torch.uint8))
            require(same, f"{name} differs from what safetensors reads")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="default: GPT-2, from the Hugging Face hub")
    parser.add_argument("--cuda", action="store_true", help="give the tensors to the first CUDA device")
    arguments = parser.parse_args()
    path = arguments.file or Path(hf_hub_download("openai-community/gpt2", "model.safetensors"))

    try:
        tensors, addresses = load(path, umsh.Side.GPU if arguments.cuda else umsh.Side.CPU, torch.from_dlpack)
    except (OSError, ValueError, umsh.Error) as error:
        raise SystemExit(f"cannot load {path}: {error}") from error
    check(path, tensors, addresses)
    print(f"All {len(tensors)} tensors lie in the binding and equal safetensors'.")


if __name__ == "__main__":
    main()
