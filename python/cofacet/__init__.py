"""cofacet finds the shape of data. Use it as ``import cofacet as cf``."""
