"""PEFT LoRA adapters that stay unmerged and inactive, so that each call can name the one it wants."""

import json
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from xxhash import xxh3_128

if TYPE_CHECKING:
    from peft import LoraConfig

_PREFIX = "base_model.model."  # as PEFT writes its files
CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
# PEFT would load an adapter without its lexicon. This stands in the files where its errors, and ours, will show it.
NOT_FOR_PEFT = "This is a lexgraft pack, which has a lexicon too. Load it with model.load_adapter(pack)."


@dataclass(frozen=True, eq=False)
class Adapter:
    rank: int
    alpha: float
    weights: dict[str, Tensor] = field(repr=False)  # "encoder.….lora_A.weight" and "….lora_B.weight"

    @property
    def name(self) -> str:
        """Named by content: a language code may be no valid module name (to, train), and packs get reloaded."""
        return f"pack_{self.alpha:g}_{fingerprint(self.weights)}".replace(".", "_")

    def config(self) -> "LoraConfig":
        from peft import LoraConfig  # slow to import, and many packs have no adapter

        layers = sorted({key.rsplit(".", 2)[0] for key in self.weights})
        return LoraConfig(r=self.rank, lora_alpha=self.alpha, target_modules=layers, inference_mode=True)  # type: ignore[arg-type]

    def save(self, folder: Path) -> None:
        config = self.config()
        config.base_model_name_or_path = NOT_FOR_PEFT
        config.save_pretrained(str(folder))
        save_file({_PREFIX + key: weight.contiguous() for key, weight in self.weights.items()}, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        weights = {key.removeprefix(_PREFIX): weight for key, weight in load_file(folder / WEIGHTS).items()}
        return cls(config["r"], config["lora_alpha"], weights)


def attach(model: nn.Module, adapter: Adapter, name: str) -> dict[str, Tensor]:
    """Add a frozen copy of `adapter`, changing nothing for calls that do not name it. Returns its parameters."""
    from peft import inject_adapter_in_model
    from peft.tuners.lora import LoraLayer

    def parameter(key: str) -> nn.Parameter:
        return model.get_parameter(key.removesuffix("weight") + f"{name}.weight")

    # PEFT freezes the base and activates the newcomer. Its B starts at zero, so no other thread notices.
    trainable = [weight for weight in model.parameters() if weight.requires_grad]
    active = {layer: layer.active_adapters for layer in model.modules() if isinstance(layer, LoraLayer)}
    if not any(name in layer.lora_A for layer in active):
        with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
            inject_adapter_in_model(adapter.config(), model, name)
        del model.peft_config[name]  # type: ignore[operator, union-attr]
        if not model.peft_config:
            del model.peft_config  # or transformers would save the adapter in place of the model
    for layer in model.modules():
        if isinstance(layer, LoraLayer):
            layer.set_adapter(active.get(layer, []))
    for weight in trainable:
        weight.requires_grad_(True)
    model.train(model.training)

    parameters: dict[str, Tensor] = {key: parameter(key).requires_grad_(False) for key in adapter.weights}
    for key, values in adapter.weights.items():
        parameters[key].data.copy_(values)
    return parameters


def check_not_from_peft(model: nn.Module) -> None:
    if any(config.base_model_name_or_path == NOT_FOR_PEFT for config in getattr(model, "peft_config", {}).values()):
        raise ValueError(f"PEFT loaded an adapter from part of a pack. {NOT_FOR_PEFT}")


def without_adapters(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """The state dict that the model would have if no adapter were attached."""
    return {key.replace(".base_layer", ""): tensor for key, tensor in state.items() if ".lora_" not in key}


def fingerprint(state: dict[str, Tensor]) -> str:
    """A hash of some weights that is the same whether they were loaded as float32 or as bfloat16."""
    digest = xxh3_128()
    for key in sorted(state):
        digest.update(state[key].detach().to("cpu", torch.bfloat16).contiguous().view(torch.int16).numpy().data)
    return digest.hexdigest()
