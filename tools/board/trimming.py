"""Makes the source smaller before it is compiled, since a board holds all code and names in its heap."""

import ast
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLIC = ("__init__.py", "scales.py", "frames.py")  # programs import constants from these, so they stay


@cache
def constants(source: Path) -> dict[str, int]:
    """A module's upper-case names for whole numbers: its own, and those that it imports from the core."""
    known: dict[str, int] = {}
    for node in ast.parse(source.read_text()).body:
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("agent.core."):
            theirs = constants(ROOT / f"{node.module.replace('.', '/')}.py")
            known |= {alias.name: theirs[alias.name] for alias in node.names if alias.name in theirs}
        elif isinstance(node, ast.Assign):
            names = dict(known)
            with suppress(NameError):  # it is made of more than constants
                exec(ast.unparse(node), {}, names)
            known = {
                name: value for name, value in names.items() if name.isupper() and isinstance(value, int)
            }
    return known


class FoldConstants(ast.NodeTransformer):
    """Does what MicroPython's `const` would. The core cannot say that itself, since CPython has none."""

    def __init__(self, known: dict[str, int]) -> None:
        self.known = known

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self.known[node.id]) if node.id in self.known else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt | None:
        node.names = [alias for alias in node.names if alias.name not in self.known]
        return node if node.names else None

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        target = node.targets[0]
        first = target.elts[0] if isinstance(target, ast.Tuple) else target
        return None if isinstance(first, ast.Name) and first.id in self.known else self.generic_visit(node)


class DropCheckpoints(ast.NodeTransformer):
    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt | None:
        return None if node.module == "agent.core.checkpoint" else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt | None:
        return None if node.name in ("transfer", "_transfer", "save", "load") else node


def share_private_names(tree: ast.Module) -> None:
    """Each distinct name takes heap, so every module's private ones become _0, _1 and so on."""
    numbers: dict[str, int] = {}
    for node in ast.walk(tree):
        for field in ("id", "attr", "name", "asname"):
            name = getattr(node, field, None)
            if name and re.match("_[A-Za-z]", name):
                setattr(node, field, f"_{numbers.setdefault(name, len(numbers))}")


def trimmed(source: Path, checkpoints: bool) -> str:
    tree = ast.parse(source.read_text())
    if source.name not in PUBLIC:
        FoldConstants(constants(source)).visit(tree)
    if not checkpoints:
        DropCheckpoints().visit(tree)
        share_private_names(tree)
    return ast.unparse(tree)
