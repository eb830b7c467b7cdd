"""The methods of `Complex` that make operators and apply them."""

from cofacet._calculus.measured import Measured


class Operators(Measured):
    """The primitives of exterior calculus, and the operators made of them."""
