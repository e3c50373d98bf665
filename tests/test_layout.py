"""Imports follow the table in docs/development.md, also those inside functions, and the tests mirror the package."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
PACKAGE, TESTS = CHECKOUT / "islands", CHECKOUT / "tests"


def file_of(name):
    path = CHECKOUT.joinpath(*name.split("."))
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.exists()), None)


def imported_by(file):
    """The names of modules."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (name if file_of(name := f"{node.module}.{alias.name}") else node.module for alias in node.names)


# The package's __init__.py is the home of __version__, and imports nothing until it is asked.
IMPORTS = {
    file: set(map(file_of, imported_by(file))) - {None, PACKAGE / "__init__.py"} for file in PACKAGE.rglob("*.py")
}


def part_of(file):
    return file.relative_to(PACKAGE).parts[0]


def test_imports_point_down_the_table():
    layout = (CHECKOUT / "docs/development.md").read_text().partition("## Layout")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`[^|]+)", layout, re.MULTILINE)
    rows = {part: row for row, cell in enumerate(cells) for part in re.findall(r"`([\w.]+)/?`", cell)}
    assert set(rows) == set(map(part_of, IMPORTS))
    pairs = [(file, other) for file in IMPORTS for other in IMPORTS[file]]
    assert len(pairs) > len(IMPORTS)
    assert [(file, other) for file, other in pairs if rows[part_of(other)] < rows[part_of(file)]] == []


def test_there_is_no_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)


def test_no_test_is_imported():
    names = {(file, part) for file in TESTS.rglob("*.py") for name in imported_by(file) for part in name.split(".")}
    assert (Path(__file__), "graphlib") in names
    assert [(file, name) for file, name in names if name.startswith("test_")] == []


def test_each_folder_of_tests_is_a_package_of_ours():
    folders = {file.parent.relative_to(TESTS) for file in TESTS.rglob("test_*.py")}
    assert [folder for folder in folders if not (PACKAGE / folder / "__init__.py").exists()] == []
