"""Persistence forests and the distance between them."""
