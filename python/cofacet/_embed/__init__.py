"""Embeddings: the estimators, and what they share."""
