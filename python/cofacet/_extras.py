"""Packages that only some features need."""

from importlib.util import find_spec


def require(feature: str, extra: str, *packages: str) -> None:
    """Say what to install if one of the `packages` of that extra is missing."""
    if missing := [package for package in packages if find_spec(package) is None]:
        raise ModuleNotFoundError(
            f"{feature} needs {' and '.join(missing)}. Run: pip install {' '.join(missing)} "
            f"(or, in a clone of cofacet: pip install '.[{extra}]').",
            name=missing[0],
        )
