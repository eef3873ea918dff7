"""Prints a line for each public name and parameter of the package. It imports none of it, and so needs no PyTorch."""

import ast
from pathlib import Path

ROOT = Path("python/src")


def parsed(module):
    path = ROOT.joinpath(*module.split("."))
    return ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8"))


def definition(module, name):
    for node in parsed(module).body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            return definition(node.module, name)
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            return definition(module, node.value.id) if isinstance(node.value, ast.Name) else node
        if getattr(node, "name", None) == name:
            return node
    return None


def typed(name, annotation, default=None):
    return (
        name
        + (f": {ast.unparse(annotation)}" if annotation else "")
        + (f" = {ast.unparse(default)}" if default else "")
    )


def function_lines(path, node):
    given = node.args
    placed = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(placed) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    parameters = list(zip([*placed, *given.kwonlyargs], defaults, strict=True))
    required = ", ".join(one.arg for one, default in parameters if default is None)
    is_async = isinstance(node, ast.AsyncFunctionDef)
    yield typed(f"{path}({required}){' (awaited)' * is_async}", node.returns)
    for at, (one, default) in enumerate(parameters):
        if one.arg != "self":
            yield typed(f"{path} takes {f'[{at}] ' * (at < len(placed))}{one.arg}", one.annotation, default)
    for stars, one in (("*", given.vararg), ("**", given.kwarg)):
        if one:
            yield f"{path} takes {stars}{one.arg}"


def lines(path, node):
    if isinstance(node, ast.Assign):
        yield typed(path, None, node.value)
    elif isinstance(node, ast.ClassDef):
        yield f"{path} is a class" + "".join(f", a {ast.unparse(base)}" for base in node.bases)
        for at, field in enumerate(part for part in node.body if isinstance(part, ast.AnnAssign)):
            yield typed(f"{path} has [{at}] {field.target.id}", field.annotation, field.value)
        for part in node.body:
            if hasattr(part, "args") and (part.name in ("__init__", "__call__") or not part.name.startswith("_")):
                yield from function_lines(f"{path}.{part.name}", part)
    else:
        yield from function_lines(path, node)


for file in ROOT.glob("recapkit/**/*.py"):
    parts = [part for part in file.relative_to(ROOT).with_suffix("").parts if part != "__init__"]
    module = ".".join(parts)
    listed = None if any(part.startswith("_") for part in parts) else definition(module, "__all__")
    for name in ast.literal_eval(listed.value) if listed else []:
        print(*lines(f"{module}.{name}", definition(module, name)), sep="\n")

for node in ast.walk(parsed("recapkit.__main__")):
    if isinstance(node, ast.keyword) and node.arg == "choices":
        print(*(f"python -m recapkit {choice}" for choice in ast.literal_eval(node.value)), sep="\n")
