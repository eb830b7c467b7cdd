"""Differentiable diagrams, losses and operators for PyTorch. See docs/torch.md.

The combinatorial work runs in cofacet's core, on the CPU. Results come back with the type and on
the device of the input.
"""

from cofacet._extras import require

require("cofacet.torch", "torch", "torch")

from cofacet.torch._diagrams import cubical, lower_star, rips  # noqa: E402
from cofacet.torch._geometric import from_pyg, to_pyg  # noqa: E402
from cofacet.torch._losses import pairing_loss, sinkhorn, wasserstein  # noqa: E402
from cofacet.torch._modules import Operator, TopologicalLayer  # noqa: E402

__all__ = [
    "Operator",
    "TopologicalLayer",
    "cubical",
    "from_pyg",
    "lower_star",
    "pairing_loss",
    "rips",
    "sinkhorn",
    "to_pyg",
    "wasserstein",
]
