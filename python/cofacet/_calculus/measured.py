"""The metric of a complex."""

from cofacet._core import Complex as _Core


class Measured:
    """A complex with a metric."""

    _core: _Core
