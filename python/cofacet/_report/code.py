"""The Python code that gives an analysis again."""

from .._analyze import example
from .._analyze.call import Call
from .._analyze.of_complex import ComplexAnalysis
from .._analyze.result import Analysis, TableAnalysis
from .._analyze.settings import IN_MEMORY

_LINE_WIDTH = 72


def reproduction(result: Analysis) -> str:
    """The user's text enters it only through `repr`, so it is never more than a literal."""
    call = result.call or _call_from_options(result)
    arguments = [f"{name}={_literal(value)}" for name, value in call.arguments.items()]
    lines = ["import cofacet as cf", ""]
    if call.path is not None:
        arguments.insert(0, _literal(call.path))
    elif result.source.name != example.NAME:
        arguments.insert(0, "data")
        lines.append("# data is what was passed to cf.analyze.")
    if call.path == "-":
        lines.append('# "-" is standard input.')
    line = f"result = cf.analyze({', '.join(arguments)})"
    if len(line) > _LINE_WIDTH:
        line = "\n".join(["result = cf.analyze(", *(f"    {a}," for a in arguments), ")"])
    return "\n".join([*lines, line, "print(result)", *_uses(result)])


def _uses(result: Analysis) -> list[str]:
    if isinstance(result, TableAnalysis):
        member, members = "row", "rows"
    elif isinstance(result, ComplexAnalysis):
        member, members = "vertex", "vertices"
    else:
        return ["labels = result.labels  # the pixels of each feature"]
    lines = [f"labels = result.labels  # what was found, for each {member}"]
    if result.loops:
        lines.append(f"loop = result.loops[0].rows  # the {members} of loop 1, in order")
    return lines


def _literal(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        text = repr(str(value))
        return text if "'" in value or '"' in value else f'"{text[1:-1]}"'
    return repr(value)


def _call_from_options(result: Analysis) -> Call:
    """For a result that was saved without its call. Of the path it has only the file's name."""
    name = result.source.name
    path = {IN_MEMORY: None, example.NAME: None, "standard input": "-"}.get(name, name)
    kinds = {"series": "image", "image": "image", "graph": "graph"}
    return Call.of(path, {"kind": kinds.get(result.source.kind)} | result.options)
