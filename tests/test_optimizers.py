import torch

from lexgraft.training import optimizers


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
