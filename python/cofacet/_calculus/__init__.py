"""Exterior calculus: cochains, operators, and the methods that `Complex` inherits."""
