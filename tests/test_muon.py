import pytest
import torch

from lexgraft.training import muon


def trained(make, shapes=((24, 40), (40, 24), (16, 16))):
    generator = torch.Generator().manual_seed(0)
    weights = [torch.ones(shape, requires_grad=True) for shape in shapes]
    optimizer = make(weights)
    for _ in range(3):
        for weight in weights:
            weight.grad = torch.randn(weight.shape, generator=generator)
        optimizer.step()
    return weights, optimizer.state_dict()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_it_takes_pytorchs_steps_and_keeps_its_state(dtype, monkeypatch):
    monkeypatch.setattr(muon, "best_dtype", lambda device: dtype)
    ours, state = trained(lambda weights: muon.Muon(weights, 0.1, 0.5))
    theirs, oracle = trained(lambda weights: torch.optim.Muon(weights, 0.1, 0.5, adjust_lr_fn="match_rms_adamw"))
    torch.testing.assert_close(ours, theirs, atol=0 if dtype == torch.bfloat16 else 0.003, rtol=0)
    torch.testing.assert_close(state["state"], oracle["state"])
    assert state["param_groups"] == oracle["param_groups"]


@pytest.mark.parametrize("rank", [0, 1, 5, 24])
@pytest.mark.parametrize("shape", [(24, 24), (24, 70), (70, 24)])
def test_the_result_is_that_of_the_products_at_any_rank(shape, rank):
    generator, (a, b, c) = torch.Generator().manual_seed(rank), (3.4445, -4.775, 2.0315)
    matrix = torch.randn(shape[0], rank, generator=generator) @ torch.randn(rank, shape[1], generator=generator)
    matrix /= matrix.norm().clamp(min=1e-7)
    exact = matrix.double()
    for _ in range(5):
        gram = exact @ exact.T
        exact = a * exact + (b * gram + c * gram @ gram) @ exact
    torch.testing.assert_close(muon.orthogonalised(matrix, (a, b, c), 5), exact.float(), atol=1e-3, rtol=0)


def test_a_gradient_that_is_not_finite_reaches_the_weights_for_the_run_to_report():
    assert muon.orthogonalised(torch.full((4, 8), torch.nan), (3.0, -4.0, 2.0), 5).isnan().all()
