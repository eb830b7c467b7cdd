"""Build the API reference from the docstrings, as HTML in the folder that is the argument."""

import sys
from pathlib import Path

import numpy.typing
import pdoc
from pdoc.doc import Class, Doc, Module, Variable

# The first includes cofacet.nn and cofacet.plot.
MODULES = ["cofacet", "cofacet.torch", "cofacet.dask"]


def is_ours(member: Doc) -> bool:
    """Leave out scikit-learn's and PyTorch's members, and attributes that the class describes."""
    return (
        member.taken_from[0].startswith("cofacet")
        and not member.name.endswith("_request")
        and (member.name == "__init__" or bool(member.docstring))
    )


def complete(module: Module) -> None:
    """Show what pdoc misses: lazy names, methods of private bases, and docstrings of instances."""
    for name in module.obj.__all__:
        getattr(module.obj, name)
    for member in module.members.values():
        if isinstance(member, Class):
            member.own_members = list(filter(is_ours, member.members.values()))
        elif isinstance(member, Variable):
            member.docstring = member.default_value.__doc__
            member.default_value = pdoc.doc_types.empty
    for submodule in module.submodules:
        complete(submodule)


if __name__ == "__main__":
    # Else each signature spells out the long union that this name stands for.
    numpy.typing.ArrayLike = type("ArrayLike", (), {"__module__": "builtins"})
    pdoc.render.configure(docformat="numpy", show_source=False)
    for name in MODULES:
        complete(Module.from_name(name))
    pdoc.pdoc(*MODULES, output_directory=Path(sys.argv[1]))
