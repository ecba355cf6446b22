"""What the import contracts cannot say."""

import grimp


def test_no_import_cycle_has_more_than_three_files_or_leaves_its_folder():
    graph = grimp.build_graph("attachment_runtime", cache_dir=None)  # with imports for types, and inside functions
    assert len(graph.modules) > 100
    for module in graph.modules:
        cycle = graph.find_upstream_modules(module) & graph.find_downstream_modules(module) | {module}
        assert len(cycle) <= 3 and len({name.rpartition(".")[0] for name in cycle}) == 1, sorted(cycle)
