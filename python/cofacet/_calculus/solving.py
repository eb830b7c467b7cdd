"""The methods of `Complex` that solve for cochains."""

from cofacet._calculus.operators import Operators


class Solving(Operators):
    """Hodge theory, and Poisson and heat problems."""
