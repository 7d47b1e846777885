"""The linear layer that the model is made of."""

from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn import functional as F

# A [rank, in] and B [out, rank], by the name of their layer. It travels with the call, so threads share no state.
Lora = Mapping[str, tuple[Tensor, Tensor]]
NO_LORA: Lora = {}


class Linear(nn.Linear):
    name = ""  # its place in the model

    def forward(self, x: Tensor, lora: Lora = NO_LORA) -> Tensor:
        y = super().forward(x)
        if self.name not in lora:
            return y
        a, b = (factor.to(y.dtype) for factor in lora[self.name])
        return y + F.linear(F.linear(x, a), b)
