"""Gaussian mixtures. Their numerics are in the C++ module `mixture`."""
