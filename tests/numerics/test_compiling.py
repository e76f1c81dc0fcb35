import runpy

from numba import njit

from numerics.compiling import compiled


def test_a_function_is_compiled_where_numba_has_nowhere_to_cache_it():
    homeless = eval(compile("lambda x: 2 * x", "/nowhere/kernels.py", "eval"))
    assert compiled()(homeless)(21) == 42


def test_a_change_to_a_function_of_another_file_is_not_hidden_by_the_cache(tmp_path):
    (tmp_path / "kernel.py").write_text("def run(x):\n    return rule(x)\n")

    def built(rule):
        source = runpy.run_path(tmp_path / "kernel.py", {"rule": njit(rule)}, __name__)
        return compiled(calls=[rule])(source["run"])

    assert built(lambda x: 2 * x)(21) == 42
    assert built(lambda x: 3 * x)(21) == 63
    again = built(lambda x: 2 * x)
    assert again(21) == 42
    assert again.stats.cache_hits
