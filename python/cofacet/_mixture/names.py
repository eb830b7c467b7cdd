"""The words for the choices of a mixture, in the order of the core's enumerations."""

COVARIANCE_TYPES = ("full", "tied", "diag", "spherical")
ALGORITHMS = ("lazy", "full", "dc", "star")
STARTS = ("kmeans", "k-means++", "random", "random_from_data", "random_identity")
