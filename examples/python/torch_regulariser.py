"""A topological regulariser: clean a noisy picture that holds one piece with one hole."""

import matplotlib.pyplot as plt

import cofacet.torch as ct
import torch

torch.manual_seed(0)
axis = torch.linspace(-1, 1, 40)
ring = ((torch.hypot(axis[:, None], axis) - 0.6).abs() < 0.2).float()
noisy = ring + 0.3 * torch.randn(40, 40)

image = noisy.clone().requires_grad_()
optimizer = torch.optim.Adam([image], lr=0.02)
for _ in range(200):
    pieces, holes = ct.cubical(image, superlevel=True)
    # Bars come longest first, so all but the first of each degree are noise.
    clutter = ct.wasserstein(pieces[1:], []) + ct.wasserstein(holes[1:], [])
    loss = 0.1 * (image - noisy).square().sum() + clutter
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

errors = {}
figure, axes = plt.subplots(1, 2, figsize=(6, 3), layout="constrained")
for ax, name, shown in zip(axes, ["without", "with"], [noisy, image.detach()], strict=True):
    lengths = torch.cat(ct.cubical(shown, superlevel=True)).diff().abs()
    errors[name] = int((lengths > 0.2).sum()) - 2
    squared = (shown - ring).square().mean()
    print(f"{name} the regulariser: {errors[name]} specks, and a squared error of {squared:.3f}")
    ax.imshow(shown.numpy(), cmap="gray", vmin=-0.5, vmax=1.5)
    ax.set(title=f"{name} the regulariser", xticks=[], yticks=[])
figure.savefig("regularised.png")
plt.close(figure)
