"""What the import contracts cannot say."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import grimp

LIBRARY = Path(__file__).parents[1] / "attachment_runtime"


def test_no_import_cycle_has_more_than_three_files_or_leaves_its_folder():
    graph = grimp.build_graph("attachment_runtime", cache_dir=None)  # with imports for types, and inside functions
    assert len(graph.modules) > 100
    for module in graph.modules:
        cycle = graph.find_upstream_modules(module) & graph.find_downstream_modules(module) | {module}
        assert len(cycle) <= 3 and len({name.rpartition(".")[0] for name in cycle}) == 1, sorted(cycle)


def test_only_one_module_makes_tasks():
    """`Task` lets go of Panda3D's task as it stops. Any other keeper of one would never be freed."""
    makers = {"pythontask", "addtask", "domethodlater", "taskmgr.add", "mgr.add", "asynctaskmanager.getglobalptr"}
    found = set()
    for file in LIBRARY.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            called = ast.unparse(node.func).replace("_", "").lower() if isinstance(node, ast.Call) else ""
            imported = ast.unparse(node) if isinstance(node, ast.Import | ast.ImportFrom) else ""
            if any(f".{called}".endswith(f".{maker}") for maker in makers) or "direct.interval" in imported:
                found.add(file.relative_to(LIBRARY).as_posix())
    assert found == {"assets/tasks.py"}


def test_no_class_name_is_defined_twice():
    """A search for a name should find one thing. Leading underscores do not make it another name."""
    files = defaultdict(list)
    for file in LIBRARY.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(file.relative_to(LIBRARY).as_posix())
    assert len(files) > 100
    assert {name: places for name, places in files.items() if len(places) > 1} == {}


def test_no_public_member_is_marked_internal():
    """What only the library uses belongs in a function or an inner object, where a game's editor does not offer it."""
    marked = []
    for file in LIBRARY.rglob("*.py"):
        for owner in ast.walk(ast.parse(file.read_bytes())):
            for member in owner.body if isinstance(owner, ast.ClassDef) else ():
                # An attribute's docstring is a bare string, in the class or in its `__init__`.
                texts = (node.value for node in ast.walk(member) if isinstance(node, ast.Expr))
                for text in texts:
                    if isinstance(text, ast.Constant) and re.search(r"\bInternal\b", str(text.value)):
                        marked.append(f"{file.relative_to(LIBRARY).as_posix()}:{text.lineno}")
    assert marked == []
