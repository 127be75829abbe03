"""Hamiltonian Monte Carlo for a logistic model of patients' risk. A step moves all chains, and reads their draws."""

from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(chains=256, patients=50_000, factors=64, leaps=16, stride=0.003)
factors = torch.randn(chosen.patients, chosen.factors, device="cuda")
effects = torch.randn(chosen.factors, device="cuda") / chosen.factors**0.5
signs = 2 * torch.bernoulli((factors @ effects).sigmoid()) - 1
chains = effects + 0.01 * torch.randn(chosen.chains, chosen.factors, device="cuda")


def potential(weights: Any) -> tuple[Any, Any]:
    """Returns each chain's negative log posterior, and its gradient."""
    weights = weights.detach().requires_grad_()
    energy = torch.nn.functional.softplus(-signs * (weights @ factors.T)).sum(1) + weights.square().sum(1) / 2
    return energy.detach(), torch.autograd.grad(energy.sum(), weights)[0]


def step() -> Any:
    position, momentum = chains, torch.randn_like(chains)
    energy, gradient = potential(position)
    before = energy + momentum.square().sum(1) / 2
    for _ in range(chosen.leaps):
        momentum = momentum - chosen.stride / 2 * gradient
        position = position + chosen.stride * momentum
        energy, gradient = potential(position)
        momentum = momentum - chosen.stride / 2 * gradient
    after = energy + momentum.square().sum(1) / 2
    accepted = torch.rand_like(before).log() < before - after
    chains.copy_(torch.where(accepted.unsqueeze(1), position, chains))
    return chains.cpu().numpy()


repeat(step, chosen)
