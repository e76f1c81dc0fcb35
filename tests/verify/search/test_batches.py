"""The short ways through a batch of floats, at the points where they part from the long ones."""

import numpy as np
import pytest

from verify.estimate.batch import Batch
from verify.language.tree import node, num, var

A, K, N, V = var("A", 2, 2), var("k"), var("n"), var("v", 3)
NAN = np.nan


@pytest.mark.parametrize(
    ("op", "wanted"), [("sum", [0, -2, -6, NAN, NAN]), ("product", [1, -2, -8, NAN, NAN])]
)
def test_a_constant_term_is_counted(op, wanted):
    found = Batch().evaluate(node(op, K, 1, N, num(-2)), {"n": np.array([0, 1, 3, 2.5, 1e9])})
    np.testing.assert_array_equal(found, wanted)


def test_an_empty_sum_needs_no_term():
    found = Batch().evaluate(node("sum", K, 1, N, node("log", 0)), {"n": np.array([0.0, 1])})
    np.testing.assert_array_equal(found, [0, NAN])


def test_an_index_that_rounds_to_the_size_reads_no_other_row():
    values = {"v": np.arange(15.0).reshape(5, 3), "n": np.array([2, 3 - 1e-15, -1, 0.5, 0])}
    np.testing.assert_array_equal(Batch().evaluate(node("entry", V, N), values), [2, NAN, NAN, NAN, 12])


@pytest.mark.parametrize(("op", "wanted"), [("rank", 2), ("opnorm", 4), ("nuclear", 6), ("cond", 2)])
def test_a_matrix_without_a_value_has_no_singular_values(op, wanted):
    matrices = np.array([[[2, 0], [0, -4]], [[1, NAN], [0, 1]]])
    np.testing.assert_array_equal(Batch().evaluate(node(op, A), {"A": matrices}), [wanted, NAN])
