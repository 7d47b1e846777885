import pytest
import torch

from lexgraft.training import optimizers


def update_of(kind):
    weight = torch.nn.Parameter(torch.zeros(24, 40))
    weight.grad = torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
    kind([weight], lr=1.0).step()
    return weight.detach()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_muon_is_pytorchs_in_the_precision_of_the_device(dtype, monkeypatch):
    monkeypatch.setattr(optimizers, "best_dtype", lambda device: dtype)
    ours, theirs = update_of(optimizers.Muon), update_of(torch.optim.Muon)
    torch.testing.assert_close(ours, theirs, atol=0.03, rtol=0)
    assert torch.equal(ours, ours.bfloat16().float()) == (dtype == torch.bfloat16)


def test_plain_adam_takes_the_steps_of_pytorchs_class():
    ours, theirs = (torch.ones(3, 5, requires_grad=True) for _ in range(2))
    update, generator = optimizers.plain_adam([ours]), torch.Generator().manual_seed(0)
    oracle = torch.optim.Adam([theirs], betas=(0.9, 0.98))
    for rate in 0.1, 0.3, 0.02:
        ours.grad = theirs.grad = torch.randn(3, 5, generator=generator)
        oracle.param_groups[0]["lr"] = rate
        oracle.step()
        update(rate)
    torch.testing.assert_close(ours, theirs)
