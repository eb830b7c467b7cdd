"""A topological autoencoder: the pairing loss keeps a bent ring's loop in the code."""

import cofacet.torch as ct
import torch
from torch import nn

torch.manual_seed(0)
t = torch.rand(150) * 2 * torch.pi
X = torch.stack([t.cos(), t.sin(), 0.7 * (2 * t).sin()], dim=1) + 0.02 * torch.randn(150, 3)
loops = ct.rips(X)[1]

errors = {}
for name, weight in ("without", 0), ("with", 1):
    torch.manual_seed(1)
    encoder = nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 2))
    decoder = nn.Sequential(nn.Linear(2, 32), nn.Tanh(), nn.Linear(32, 3))
    optimizer = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], lr=0.01)
    for _ in range(300):
        code = encoder(X)
        loss = nn.functional.mse_loss(decoder(code), X)
        if weight:
            loss = loss + weight * ct.pairing_loss(X, code, max_dim=1)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    errors[name] = ct.wasserstein(ct.rips(encoder(X))[1], loops).item()
    print(f"{name} the pairing loss, the code's loops are {errors[name]:.2f} from the data's")
