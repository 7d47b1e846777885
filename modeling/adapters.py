"""LoRA adapters, stored as PEFT stores them. They stay outside the model, and each call brings the one it wants."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from xxhash import xxh3_128

from .linear import Linear, Lora

_PREFIX = "base_model.model."  # as PEFT writes its files
CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
# PEFT would load an adapter without its lexicon. This stands in the files where its errors, and ours, will show it.
NOT_FOR_PEFT = "This is a lexgraft pack, which has a lexicon too. Load it with model.load_adapter(pack)."


@dataclass(frozen=True, eq=False)
class Adapter:
    factors: Lora = field(repr=False)
    _copies: dict[tuple[torch.device, torch.dtype], Lora] = field(default_factory=dict, init=False, repr=False)

    def on(self, device: torch.device, dtype: torch.dtype) -> Lora:
        if (device, dtype) not in self._copies:
            with torch.inference_mode(False):  # training may use the same copy later
                moved = {name: (a.to(device, dtype), b.to(device, dtype)) for name, (a, b) in self.factors.items()}
            self._copies[device, dtype] = moved
        return self._copies[device, dtype]

    def scaled(self, strength: float) -> Self:
        return replace(self, factors={name: (a, b * strength) for name, (a, b) in self.factors.items()})

    def check_fits(self, model: nn.Module) -> None:
        sizes = {
            each.name: (each.in_features, each.out_features) for each in model.modules() if isinstance(each, Linear)
        }
        for name, (a, b) in self.factors.items():
            if (a.ndim, b.ndim) != (2, 2) or sizes.get(name) != (a.shape[1], len(b)) or len(a) != b.shape[1]:
                raise ValueError(f"The adapter's {name} does not fit this base.")

    def save(self, folder: Path) -> None:
        rank = len(next(iter(self.factors.values()))[0])
        # Not by PEFT's `LoraConfig`, which takes seconds to import.
        config = {"peft_type": "LORA", "r": rank, "lora_alpha": rank, "target_modules": sorted(self.factors)}
        config |= {"base_model_name_or_path": NOT_FOR_PEFT, "inference_mode": True}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
        sides = ((name, *side) for name, pair in self.factors.items() for side in zip("AB", pair, strict=True))
        save_file(
            {f"{_PREFIX}{name}.lora_{side}.weight": each.contiguous() for name, side, each in sides}, folder / WEIGHTS
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        config, weights = json.loads((folder / CONFIG).read_text(encoding="utf-8")), load_file(folder / WEIGHTS)
        names = sorted({key.rsplit(".", 2)[0] for key in weights})
        factors = {
            name.removeprefix(_PREFIX): (weights[f"{name}.lora_A.weight"], weights[f"{name}.lora_B.weight"])
            for name in names
        }
        return cls(factors).scaled(config["lora_alpha"] / config["r"])


def check_not_from_peft(model: nn.Module) -> None:
    if any(config.base_model_name_or_path == NOT_FOR_PEFT for config in getattr(model, "peft_config", {}).values()):
        raise ValueError(f"PEFT loaded an adapter from part of a pack. {NOT_FOR_PEFT}")


def fingerprint(state: dict[str, Tensor]) -> str:
    """A hash of some weights that is the same whether they were loaded as float32 or as bfloat16."""
    digest = xxh3_128()
    for key in sorted(state):
        digest.update(state[key].detach().to("cpu", torch.bfloat16).contiguous().view(torch.int16).numpy().data)
    return digest.hexdigest()
