"""Imports point one way, in the order of the table in docs/architecture.md."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "fgt_jax"


def exported(stub):
    """The module behind each name of a lazy package."""
    return {
        name.name: (node.module or name.name).split(".")
        for node in ast.parse(stub.read_text("utf-8")).body
        for name in node.names
    }


def imports(file):
    """Also those within functions, and the uses of `fgt_jax.NAME`, which load a module late."""
    public = exported(PACKAGE / "__init__.pyi")
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        match node:
            case ast.ImportFrom(module=module, names=names) if module.split(".")[0] == "fgt_jax":
                found = [[*module.split(".")[1:], name.name] for name in names]
            case ast.Attribute(value=ast.Name(id="fgt_jax"), attr=name) if name != "__file__":
                found = [[name]]
            case ast.Import(names=names):
                found = [name.name.split(".")[1:] for name in names if name.name.startswith("fgt_jax.")]
            case _:
                found = []
        for parts in (public.get(each[0], each) if len(each) == 1 else each for each in found):
            while not (
                PACKAGE.joinpath(*parts).is_dir() or PACKAGE.joinpath(*parts).with_suffix(".py").is_file()
            ):
                parts = parts[:-1]
            yield tuple(parts)


GRAPH = {
    tuple(part for part in file.relative_to(PACKAGE).with_suffix("").parts if part != "__init__"): set(
        imports(file)
    )
    for file in PACKAGE.rglob("*.py")
    if file.parent != PACKAGE or not file.name.startswith("__")
}


def test_each_part_imports_only_those_listed_before_it():
    table = (ROOT / "docs" / "architecture.md").read_text("utf-8").split("## Layers")[1].split("##")[0]
    order = re.findall(r"`(\w+)", "".join(re.findall(r"(?m)^\| (`.*?) \|", table)))
    assert set(order) == {module[0] for module in GRAPH}
    assert not [
        (module, other)
        for module, others in GRAPH.items()
        for other in others
        if order.index(other[0]) > order.index(module[0])
    ]


def test_no_module_imports_itself_by_way_of_others():
    assert len(list(graphlib.TopologicalSorter(GRAPH).static_order())) == len(GRAPH)
