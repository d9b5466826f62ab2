"""numpy's functions give on expressions what they give on the values."""

import numpy as np
import pytest

import ferz
from ferz.language.protocols import FUNCTIONS, UFUNCS
from tests.oracles import all_solutions, brute_force

X, Y = np.array([[3, -1, 2], [0, 2, -2]]), np.array([1, 2, 3])
SAME = """
np.add(x, y); np.subtract(W, x); np.multiply(W, x); np.floor_divide(x, y); np.remainder(W, y)
np.power(x, y); np.power(2, y); x ** W[0]; np.square(x); np.sign(x); np.abs(x); np.negative(x)
np.positive(x); np.maximum(x, y); np.minimum(0, x); np.clip(x, 0, y); np.clip(x, max=1)
np.equal(x, 2); np.not_equal(W, x); np.less(W, x); np.less_equal(x, W); np.greater(W, x)
np.greater_equal(W, x); W[0, 0] * x; W[0, 0] <= x[0, 0]; np.array(2) - x[0, 0]; W @ x.T
np.bitwise_and(b, x > 1); np.bitwise_or(W > 1, b); np.bitwise_xor(b, b[0]); np.invert(b)
np.logical_and(x, b); np.logical_or(b, 0); np.logical_xor(x, y); np.logical_not(x)
np.where(b, x, y); np.where(x, 1, 0); np.where(W > 1, b, ~b); np.isin(x, [2, 3])
np.sum(x); np.sum(b, axis=0); np.sum(x, axis=1, keepdims=True); np.count_nonzero(x, axis=0)
np.prod(x, axis=1); np.prod(y); x.prod(axis=0); np.prod(x[:, :0], axis=1); np.prod(x[:1, :1])
np.any(b, axis=0); np.all(x); np.min(x); np.amin(x, 0); np.max(x, axis=1); np.amax(x); np.ptp(x, 0)
np.dot(W, y); np.dot(x, x.T); np.dot(2, x); x.dot(y); np.dot(y, np.stack([x.T, x.T]))
np.matmul(x, y); np.outer(y, W); np.subtract.outer(x, y); np.trace(x, 1); np.array_equal(x, X)
np.array_equal(x, y); np.cumsum(x); np.cumsum(x, axis=0); x.cumsum(1); np.cumsum(b[:, :0], 1)
np.diff(x); np.diff(x, axis=0); np.diff(y, 2); np.diff(y, 5); np.diff(x, prepend=0, append=x[:, :1])
np.diff(x, axis=0, prepend=y[None]); np.roll(x, 1); np.roll(b, (1, 2), axis=(0, 1))
np.stack([x, X], axis=1); np.concatenate([x, x], axis=None); np.vstack([x, y]); np.hstack([y, 7])
np.dstack([b, b]); np.column_stack([y, y + 1]); np.append(y, 0); np.append(x, x, axis=0)
np.reshape(x, (3, 2)); np.ravel(x, "F"); np.transpose(x); np.swapaxes(x, 0, 1); np.copy(x)
np.moveaxis(x, 0, 1); np.rollaxis(x, 1); np.squeeze(x[:1, :1]); np.expand_dims(y, 0)
np.atleast_1d(y[0]); np.atleast_2d(y); np.broadcast_to(y, (2, 3)); np.diagonal(x); np.flip(x)
np.fliplr(x); np.flipud(b); np.rot90(x); np.tile(y, 2); np.repeat(y, [2, 0, 1]); np.delete(y, 1)
np.take(x, [4, 0]); np.take_along_axis(x, W % 3, 1); np.lib.stride_tricks.sliding_window_view(y, 2)
np.split(x, 2)[1]; np.array_split(y, 2)[0]; np.hsplit(x, 3)[2]; np.vsplit(x, 2)[0]
np.diag(y); np.diag(x); np.tril(x); np.triu(b, 1); np.pad(b, 1); np.pad(y, 1, constant_values=9)
np.pad(x, 1, "wrap"); np.shape(x); np.ndim(y[0]); np.size(x, 1); np.diff(y, 0, prepend=1)
np.inner(x, y); np.tensordot(x, W, 2); np.einsum("ij,j->i", x, y); np.kron(y, W)
np.convolve(y, [1, 2]); np.block([[x], [W]]); np.insert(y, 1, 7); np.apply_along_axis(sum, 0, x)
np.zeros_like(x); np.ones_like(y); np.take(x, y - 1, axis=-1); np.take(x, y); np.take(y, -1)
np.take_along_axis(x, x % 3, 1); np.take_along_axis(W, x % 2, 0); np.take(y, b)
np.triu_indices_from(x[:, :2]); np.tril_indices_from(x[:, :2]); np.full(2, y[0], dtype=object) + 0
np.ones_like(b); np.insert(W[0], 1, y[0]); np.apply_along_axis(np.max, 1, x)
np.apply_along_axis(lambda row: row[:2] == 2, 1, x); np.apply_along_axis(np.any, 0, b)
np.flip(m=x); np.roll(a=y, shift=1); np.sum(x, out=None); x.tolist()
"""
TEXTS = [each.strip() for line in SAME.strip().splitlines() for each in line.split(";")]


@pytest.fixture(scope="module")
def fixed():
    m = ferz.Model()
    own = {"x": m.int_var("x", X, X), "y": m.int_var("y", Y, Y), "b": m.bool_var("b", shape=(2, 3))}
    m.add(own["b"] == (X > 0))
    return ferz.solve(m).solution, own


def test_each_function_has_numpys_meaning(fixed):
    (solution, own), shared = fixed, {"np": np, "X": X, "W": np.array([[1, 2, 3], [4, 0, 2]])}
    for text in TEXTS:
        expected = np.asarray(eval(text, shared | {"x": X, "y": Y, "b": X > 0}))
        found = np.asarray(solution[ferz.array(eval(text, shared | own))])
        assert found.tolist() == expected.tolist() and found.shape == expected.shape, text
        assert (found.dtype == bool) == (expected.dtype == bool), text
    names = {each.__name__ for each in (*FUNCTIONS, *UFUNCS)} - {"absolute", "divide", "copyto"}
    assert [name for name in sorted(names) if f".{name}(" not in SAME] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("np.mean(x)", "np.mean does not work on expressions here: compare the sum"),
        ("np.sqrt(x)", "np.sqrt does not work"),
        ("np.linalg.norm(x)", "np.norm does not work"),
        ("np.add.accumulate(y)", "np.add.accumulate does not work"),
        ("np.sum(x, dtype=float)", "np.sum does not work on expressions here: .*dtype"),
        ("np.where(b)", "np.where does not work"),
        ("np.add(x, 1, where=True)", "takes no where="),
        ("np.add(X.copy(), x, out=X.copy())", "write `a = a . x`"),
        ("np.roll(x, y[0])", "np.roll does not work on expressions here: only its first"),
        ("np.take(X, y)", "no value until|np.take does not work"),
        ("np.pad(y, 1, 'mean')", "np.pad does not work"),
        ("np.reshape(x, 4)", "np.reshape: cannot reshape"),
        ("np.float64(2) * x", "is a float"),
        ("np.copyto(x + 0, 0)", "never changes"),
        ("np.take(x, 0, axis=2)", "axis 2 is out of bounds"),
        ("X / x", "write `//`"),
    ],
)
def test_one_that_cannot_work_says_so_by_name(fixed, text, message):
    with pytest.raises(ferz.InputError, match=message):
        eval(text, {"np": np, "X": X} | fixed[1])


def test_bounds_by_element(tmp_path):
    m = ferz.Model()
    x, y = (
        m.int_var("x", [0, 10**9, 3], [1, 10**9 + 2, 3]),
        m.int_var("y", 0, [[1], [2]], shape=(2, 2)),
    )
    m.add(x[0] < y[0, 0])
    assert (x.shape, y.shape) == ((3,), (2, 2))
    ferz.export(m, tmp_path / "model.json")
    for backend in ("auto", "sat", "cpsat", "sweep"):
        assert ferz.count(ferz.load(tmp_path / "model.json"), backend=backend).count == 3 * 2 * 9
    m.maximize(x.sum() + y.sum())
    assert ferz.solve(m).objective == 10**9 + 5 + 6
    for bounds, message in [
        (([0, 5], [1, 4]), r"upper bound of z\[1\] must be at least 5, not 4"),
        (([0, 5], [6, 7, 8]), "do not fit each other"),
        (([0, 5], 7, 3), r"do not fit the shape \(3,\)"),
        (([0.5], [1]), "float"),
    ]:
        with pytest.raises(ferz.InputError, match=message):
            m.int_var("z", *bounds)


@pytest.mark.parametrize(
    ("bases", "exponents"), [((-3, 3), (-2, 5)), ((-1, 1), (-2, 70)), ((2, 2), (0, 59))]
)
def test_a_variable_exponent(backend, bases, exponents):
    m = ferz.Model()
    x, y = m.int_var("x", *bases), m.int_var("y", *exponents)
    m.add(x**y % 7 != 1)
    expected = brute_force(m, lambda x, y: y >= 0 and x**y % 7 != 1)
    assert all_solutions(m, backend=backend if exponents[1] != 59 else "auto") == expected


def test_a_power_that_may_overflow_is_refused():
    m = ferz.Model()
    m.add(m.int_var("x", 0, 2) ** m.int_var("y", 0, 60) == 4)
    with pytest.raises(ferz.TooLargeError, match="a power"):
        ferz.solve(m)
