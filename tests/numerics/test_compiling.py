from numerics.compiling import compiled


def test_a_function_is_compiled_where_numba_has_nowhere_to_cache_it():
    homeless = eval(compile("lambda x: 2 * x", "/nowhere/kernels.py", "eval"))
    assert compiled()(homeless)(21) == 42
