"""scikit-learn transformers from series to clouds, clouds to diagrams and diagrams to vectors."""

from cofacet._transformers.clouds import RipsPersistence, TimeDelayEmbedding
from cofacet._transformers.curves import BettiCurve, Landscape, PersistenceEntropy
from cofacet._transformers.forests import ForestTransformer
from cofacet._transformers.image import PersistenceImage

__all__ = [
    "BettiCurve",
    "ForestTransformer",
    "Landscape",
    "PersistenceEntropy",
    "PersistenceImage",
    "RipsPersistence",
    "TimeDelayEmbedding",
]
