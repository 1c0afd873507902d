import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from trajorg_rllib.dense import mlp
from trajorg_rllib.dense.adam import SETTLED, adam_step, clip_factor
from trajorg_rllib.dense.matrices import multiply, take_rows, transpose
from trajorg_rllib.dense.sorting import rows_to_sort, sort_by_columns
from trajorg_rllib.dense.sparse import multiply_sparse

sides = st.integers(1, 90)


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@given(sides, sides, sides, st.booleans(), st.booleans())
def test_products_of_any_shape_match_numpy_and_stay_in_bounds(m, k, n, transposed, biased):
    a = normal(0, k, m).T if transposed else normal(0, m, k)
    b, bias = normal(1, k, n), normal(2, n if biased else 0)
    room = np.full(m * n + 64, 7, np.float32)
    multiply(a, b, bias, room[: m * n].reshape(m, n), mlp.LINEAR)
    expected = a.astype(float) @ b + (bias if biased else 0)
    np.testing.assert_allclose(room[: m * n], expected.ravel(), atol=1e-4)
    assert (room[m * n :] == 7).all()


@given(sides, st.integers(1, 300), st.sampled_from([64, 128]), st.floats(0, 1), st.booleans())
def test_skipping_zeros_changes_no_bit(m, k, n, density, biased):
    a = normal(0, m, k) * (np.random.default_rng(0).random((m, k)) < density)
    a[-1, -1] = np.nan
    b, bias = normal(1, k, n), normal(2, n if biased else 0)
    dense, sparse = np.empty((2, m, n), np.float32)
    multiply(a, b, bias, dense, mlp.LINEAR)
    multiply_sparse(a, b, bias, sparse)
    np.testing.assert_array_equal(sparse, dense)


@given(st.integers(1, 3000), st.sampled_from([1, 50, 2**31]))
def test_a_table_is_sorted_down_its_columns(count, largest):
    shape = rows_to_sort(count), 16
    table = np.random.default_rng(count).integers(-largest, largest, shape, np.int32)
    expected = np.sort(table, axis=None)
    sort_by_columns(table)
    assert table.size >= count
    assert (table.T.ravel() == expected).all()


@given(sides, sides)
def test_transpose_of_any_shape(m, n):
    source, out = normal(0, m, n), np.empty((n, m), np.float32)
    transpose(source, out)
    assert (out == source.T).all()


@given(sides, sides)
def test_rows_of_any_width_are_taken(count, width):
    source, rows = normal(0, 50, width), np.random.default_rng(count).integers(50, size=count)
    padded = np.full(count * width + 32, 7, np.float32)
    take_rows(source, rows, padded[: count * width].reshape(count, width))
    assert (padded[: count * width] == source[rows].ravel()).all()
    assert (padded[-16:] == 7).all()


def test_tanh_keeps_its_stated_error_and_passes_nan_on():
    x = np.append(np.linspace(-12, 12, 400_001), [1e30, -np.inf, np.nan]).astype(np.float32)
    one_unit = np.array([1, 0, 1, 0], np.float32)
    y = mlp.predict(one_unit, np.array([1, 1, 1]), mlp.TANH, x[:, None])[:, 0]
    assert np.abs(y - np.tanh(x.astype(float)))[:-1].max() < 4e-7
    assert np.isnan(y[-1])


@given(st.integers(0, 100))
def test_tanh_of_any_size_has_the_bits_of_each_number_alone_and_stays_in_bounds(size):
    padded = normal(size, size + 32)
    expected = padded.copy()
    for n in range(size):
        mlp.apply_tanh(expected[n : n + 1])
    mlp.apply_tanh(padded[:size])
    assert (padded == expected).all()
    assert (padded[size:] == normal(size, size + 32)[size:]).all()


@given(
    st.lists(st.integers(1, 40) | st.just(64), min_size=2, max_size=5),
    sides,
    st.booleans(),
    st.booleans(),
)
def test_forward_and_backward_match_autograd(sizes, rows, relu, mostly_zero):
    sizes, activation = np.array(sizes), mlp.RELU if relu else mlp.TANH
    flat = 0.3 * normal(0, mlp.parameter_count(sizes))
    x, slopes = normal(1, rows, sizes[0]), normal(2, rows, sizes[-1])
    if mostly_zero:
        x[x < 0.5] = 0
    reference = torch.tensor(flat, dtype=torch.float64, requires_grad=True)
    y = torch.tensor(x, dtype=torch.float64)
    for layer, (weights, biases) in enumerate(mlp.layers(reference, sizes)):
        y = ((torch.relu if relu else torch.tanh)(y) if layer else y) @ weights + biases
    y.backward(torch.tensor(slopes, dtype=torch.float64))

    work, gradient = mlp.workspace(sizes, rows), np.empty_like(flat)
    np.testing.assert_allclose(mlp.forward(flat, sizes, activation, x, work), y.detach(), atol=1e-4)
    mlp.backward(flat, sizes, activation, x, work, slopes, gradient)
    np.testing.assert_allclose(gradient, reference.grad, atol=1e-3, rtol=1e-4)


def test_a_row_gets_the_same_bits_alone_as_in_a_batch():
    sizes = np.array([14, 64, 50, 1])
    flat, x = 0.2 * normal(0, mlp.parameter_count(sizes)), normal(1, 101, 14)
    alone = [mlp.predict(flat, sizes, mlp.TANH, row[None])[0] for row in x]
    assert (mlp.predict(flat, sizes, mlp.TANH, x) == alone).all()


@pytest.mark.parametrize("scale", [1e-3, 10])
def test_clipped_adam_matches_torch(scale):
    weights, moments = normal(0, 77), np.zeros((2, 77), np.float32)
    reference = torch.nn.Parameter(torch.tensor(weights))
    adam = torch.optim.Adam([reference], lr=0.01, eps=1e-5)
    for step in range(1, 30):
        gradient = scale * normal(step, 77)
        adam_step(weights, gradient, *moments, step, 0.01, 1e-5, clip_factor(gradient, 0.5))
        reference.grad = torch.tensor(gradient)
        torch.nn.utils.clip_grad_norm_([reference], 0.5)
        adam.step()
    np.testing.assert_allclose(weights, reference.detach(), atol=2e-6)


@pytest.mark.parametrize("step", [1, 300, SETTLED // 10, SETTLED - 1, SETTLED, 10**6])
def test_adam_corrects_for_the_start_as_long_as_that_matters(step):
    weights, mean, mean_square = np.zeros((3, 1), np.float32)
    adam_step(weights, np.ones(1, np.float32), mean, mean_square, step, 1.0, 0.0, 1.0)
    by_hand = -0.1 / (1 - 0.9**step) / (0.001 / (1 - 0.999**step)) ** 0.5
    assert weights[0] == pytest.approx(by_hand, rel=1e-6)
