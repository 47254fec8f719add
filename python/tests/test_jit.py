"""Traced functions against the same functions run eagerly."""

import collections
import itertools
import pickle
import re

import einops
import jax.numpy as jnp
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from arrays import FLOATS, INTEGERS, assert_same, dtype, strided, to_torch, values
from numpy.lib.stride_tricks import sliding_window_view

import tlc

pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = {"np": np, "torch": torch, "F": F, "einops": einops, "tlc": tlc, "windows": sliding_window_view}


def function_of(expression, parameters="x"):
    return eval(f"lambda {parameters}: {expression}", dict(NAMES))


def lines(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(" ; ") if part]


def check(function, *arguments):
    assert_same(tlc.jit(function)(*arguments), function(*arguments))


BOTH_MOVE = """
    x.reshape(6, -1) ; x.reshape((-1,)) ; x.T ; x.mT ; x.swapaxes(0, -1) ; x.flatten() ; x.ravel() ; x[1, 2, 3, 4]
    x[1:100, -100:2, ::2] ; x[..., None, 3:1] ; x[None, -1] ; x[:, [2, 0, -1]] ; x[[0, 1], :, [3, -1]] ; x[:, :1].squeeze()
    x[0, :, [1, 2]] ; x[:, 0, [1, 2]] ; x[:, [[0], [1]], [1, 2]] ; x[[0], ..., [1]] ; x[:, [True, False, True]] ; x[:, []]
    x[:, [0], None, [1]] ; x[:, [0], ..., [1], :] ; x.diagonal(1, 2, 3) ; x.diagonal(-9) ; [part for part in x] ; x[:len(x) - 1]
    einops.rearrange(x, "b c (h p) w -> (b p) h (w c)", p=2) ; einops.repeat(x, "b ... -> (r b) ... 2", r=3)
    einops.rearrange([x, x], "n b ... -> b n ...") ; einops.pack([x, x[..., 0]], "b c *")[0]
    tlc.rearrange([x, x], "n b ... -> b n ...") ; tlc.run("flip(1) |> cast(f64)", x) ; tlc.contiguous(x.T)
"""
NUMPY_MOVES = """
    x.transpose(2, 0, 3, 1) ; x.transpose() ; np.transpose(x, (1, 0, 3, 2)) ; x.reshape(4, -1, order="F") ; x.flatten("F")
    x[::-1, 5:0:-2, -100::-1] ; x[..., 100:-100:-3] ; np.moveaxis(x, [0, 1], [-1, 0]) ; np.rollaxis(x, 3, 1) ; x.copy()
    np.expand_dims(x, (0, -1)) ; np.squeeze(x[:1], axis=0) ; np.broadcast_to(x[:, :1], (3, 2, 7, 4, 5)) ; np.atleast_3d(x[0, 0])
    np.flip(x) ; np.flip(x, (0, 2)) ; np.fliplr(x) ; np.flipud(x) ; np.rot90(x) ; np.rot90(x, -1, (3, 1)) ; np.rot90(x, 2)
    np.roll(x, 7) ; np.roll(x, (1, -2), (2, 3)) ; np.roll(x, 1, (0, 1)) ; np.fft.fftshift(x) ; np.fft.ifftshift(x, -1)
    np.tile(x, 2) ; np.tile(x, (2, 1, 1, 2, 1)) ; x.repeat(2) ; np.repeat(x, 3, axis=1) ; x.repeat([0, 2, 1], 1)
    np.pad(x, 1) ; np.pad(x[0, 0], ((1, 2), (0, 3)), constant_values=((1, 2), (3, 4.5))) ; np.pad(x[0], (4, 9), "reflect")
    np.pad(x[0], 7, "symmetric") ; np.pad(x[0], (9, 2), mode="wrap") ; np.pad(x, 2, "edge") ; windows(x, (2, 3), (2, 3))[:, :, ::2]
    np.concatenate([x, x[:, :1]], 1) ; np.concatenate((x, x), axis=None) ; np.stack([x, x[::-1]], -1) ; np.concatenate(x)
    np.hstack([x, x]) ; np.vstack([x[0, 0, 0], x[0, 1]]) ; np.dstack([x[0, 0], x[1, 1]]) ; np.column_stack([x[0, 0, :, 0], x[0, 0]])
    np.block([[x[0, 0], x[0, 1]], [x[1, 0], x[1, 1]]]) ; np.append(x, [1, 2]) ; np.concatenate([x[0, 0, 0], np.ones(2, "u1")])
    np.split(x, 2, 2) ; np.split(x, [1, 9], -1) ; np.array_split(x, 3, 3) ; np.hsplit(x, 3) ; np.unstack(x, axis=1)
    np.take(x, [[1, -1]], 2) ; x.take([5, 100]) ; x.take(1, 1) ; x.take(-1) ; np.take_along_axis(x, np.array([[[[4, -1]]]]), 3) ; x[x.shape[0] - 1, np.int8(1)]
    np.tril(x) ; np.triu(x, 2) ; np.triu(x[0, 0, 0], -1) ; np.diag(x[0, 0, 0], -2) ; np.diag(x[0, 0], 1) ; x[np.ix_([1, 0], [2])]
    np.zeros_like(x) ; np.full_like(x, 3.7, shape=(2,)) ; np.ones_like(x, "u1") ; np.ascontiguousarray(x.T) ; np.array([x, x])
    np.asarray(x, np.float64) ; x.reshape(x.size) ; x if isinstance(x, np.ndarray) else x.T ; x[:, np.array([[1, 0, 0, 1]] * 3, bool)]
    x.copy().view(np.uint8) ; np.broadcast_arrays(x[0], x[:, :1]) ; x.real ; x.imag ; x.conj()
    np.delete(x, -2, 1) ; np.delete(x, [0, 3], -1) ; np.einsum("a...b->ba...", x) ; x.copy().byteswap().view(np.uint8)
    np.unpackbits(x.copy().view(np.uint8), 1) ; np.unpackbits(x.copy().view(np.uint8), bitorder="little")
"""
TORCH_MOVES = """
    x.permute(2, 0, 3, 1) ; torch.permute(x, dims=(1, 0, 3, 2)) ; x.transpose(1, -1) ; x[0, 0].t() ; x.flatten(1) ; x.clone()
    x.contiguous().view(x.size(0), -1) ; torch.flatten(x, start_dim=1, end_dim=2) ; x.unflatten(2, (-1, 2)) ; x.movedim(0, -1)
    x.unsqueeze(-1) ; x[:1].squeeze(0) ; x.squeeze(1) ; x[:, :1].expand(3, -1, 7, -1, -1) ; x[:1].expand_as(x) ; x.reshape(x.shape[::-1])
    x.flip(0, 2) ; torch.flip(x, [1]) ; x.fliplr() ; x.rot90(1, (2, 3)) ; torch.rot90(x, -1) ; x.roll(7) ; torch.fft.fftshift(x, 3)
    torch.roll(x, shifts=(1, -2), dims=(2, 3)) ; x.repeat(2, 1, 1, 2, 1) ; x.tile(2) ; x.repeat_interleave(2) ; x.unfold(3, 2, 2)
    x.repeat_interleave(torch.tensor([0, 2, 1]), dim=1) ; torch.cat([x, x[:, :1]], 1) ; torch.stack((x, x.flip(0)), axis=-1)
    torch.cat([torch.ones(2, dtype=torch.uint8), x[0, 0, 0]]) ; torch.hstack([x, x]) ; torch.vstack([x[0, 0, 0], x[0, 1]])
    x.unbind(1) ; x.select(2, -1) ; x.narrow(3, -3, 2) ; x.split(2, -1) ; torch.split(x, [1, 3], dim=2) ; x.chunk(4, 3) ; x.chunk(2, 1)
    x.tensor_split(3, 3) ; torch.tensor_split(x, [1, 9], -1) ; x.index_select(1, torch.tensor([2, 0])) ; x.take(torch.tensor([7, -1]))
    x.gather(3, torch.tensor([[[[4, 0]]]])) ; torch.take_along_dim(x, torch.tensor([[[[4, 0]]]]), 3) ; x.tril() ; torch.triu(x, 2)
    x[0, 0, 0].diag(1) ; x[torch.tensor(1), :, torch.tensor([1])] ; torch.zeros_like(x) ; x.new_ones(2, 3) ; torch.full_like(x, 3)
    F.pad(x, (1, 2, 0, 3), value=2) ; F.pad(x, (-1, 2, 1, -2)) ; F.pad(x, (1, 2, 3, 0), mode="circular") ; F.channel_shuffle(x, 3)
    F.pixel_shuffle(x.transpose(1, 2), 2) ; F.pixel_unshuffle(x[..., 1:], 2) ; torch.nn.Flatten()(x) ; x.new_zeros((2,)) ; x.numel() * x[:0]
    F.pad(x.real.float(), (1, 2, 3, 0), "reflect") ; F.pad(x.real.float(), (1, 2, 3, 0), "replicate") ; x.clone().contiguous().view(torch.uint8)
    F.unfold(x.real.float(), (2, 3), dilation=(2, 1), padding=1, stride=2) ; F.interpolate(x.real.float(), scale_factor=2)
    F.embedding(torch.tensor([[1, 0]]), x[0, 0]) ; x if torch.is_tensor(x) else x.T ; x.to(device=x.device, dtype=x.dtype) ; x.conj()
    torch.einsum("a...b->ba...", x) ; torch.column_stack([x[0, 0, :, 0], x[0, 0]]) ; x.hsplit(3) ; torch.dsplit(x, [1]) ; x.to(float)
"""


@pytest.mark.parametrize("expression", lines(BOTH_MOVE + NUMPY_MOVES))
def test_numpy_movement(expression):
    random = np.random.default_rng(1)
    for name in ("int16", "float32", "complex64"):
        check(function_of(expression), strided(random, (2, 3, 4, 5), name))


@pytest.mark.parametrize("expression", lines(BOTH_MOVE + TORCH_MOVES))
def test_torch_movement(expression):
    random = np.random.default_rng(1)
    for name in ("int16", "bfloat16"):
        check(function_of(expression), to_torch(strided(random, (2, 3, 4, 5), name, backwards=False)))


def random_subscript(random, shape, backwards):
    def bound():
        return None if random.random() < 0.3 else int(random.integers(-7, 8))

    items = []
    for size in shape[: random.integers(len(shape) + 1)]:
        part = slice(bound(), bound(), [None, 2, 3, -1, -2][random.integers(5 if backwards else 3)])
        choices = [part, part, int(random.integers(-size, size)), random.integers(-size, size, 2).tolist()]
        items += [None] * (random.random() < 0.2) + [choices[random.integers(4)]]
    return (*items, ...) if random.random() < 0.3 else tuple(items)


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_random_subscripts_read_and_assign(convert):
    random = np.random.default_rng(1)
    for _ in range(200):
        shape = random.integers(1, 6, random.integers(1, 5)).tolist()
        x = convert(values(random, shape, "int32"))
        key = random_subscript(random, shape, convert is np.asarray)
        check(lambda x, key: x[key], x, key)

        def assign(x, key):
            y = x * 1
            y[key] = -x[key]
            y[key] += 1
            return y

        if not any(isinstance(item, list) for item in key):
            check(assign, x, key)


BOTH_COMPUTE = """
    x + y ; x - y ; x * y ; x / y ; x < y ; x == y ; x >= y ; x & y ; x | y ; x ^ y ; -x ; abs(x) ; ~x ; x * y[:1] ; y[0] * x ; x / y[0]
    x + 0.1 ; 0.1 - x ; x * 0.1 ; 0.1 * x ; x / 255 ; 3 / x ; x + 100 ; 7 - x ; x * 3 ; x * True ; x > 0.1 ; x != 300 ; -5 <= x ; x * 1e30
    x // 3 ; x % -3 ; x // (y | 1) ; x % (y | 1) ; x << 3 ; x >> (y & 3) ; 1 << (x & 3) ; x ** 2 ; x ** 3 ; x ** 0.5 ; x ** -1 ; x ** 2.0
    x.clip(0, 1) ; x.clip(-0.5, None) ; x.round() ; (x * 0.3 + 1) / 7 - y
"""
NUMPY_COMPUTES = """
    np.maximum(x, y) ; np.minimum(x, 0) ; np.sqrt(x) ; np.square(x) ; np.reciprocal(x) ; np.floor(x) ; np.ceil(x) ; np.trunc(x) ; np.rint(x)
    np.sign(x) ; np.isnan(x) ; np.isinf(x) ; np.isfinite(x) ; np.logical_and(x, y) ; np.logical_not(x) ; np.logical_xor(x, 2) ; np.fabs(x)
    np.where(x > 0, x, y) ; np.where(y, 0.5, x) ; np.where(x, 1, 0) ; np.clip(x, y, 5) ; np.clip(x, -1000, 1000) ; np.nan_to_num(x)
    x * np.float32(0.1) ; np.int8(3) - x ; x - np.linspace(0, 1, 64) ; x.astype(y.dtype) ; x.copy().__iadd__(y) ; np.power(x, 2)
    np.divide(x, 255, dtype=np.float32)
"""
TORCH_COMPUTES = """
    torch.maximum(x, y) ; x.min(y) ; x.sqrt() ; x.square() ; x.reciprocal() ; x.floor() ; x.ceil() ; x.trunc() ; x.sign() ; x.isnan()
    x.isinf() ; x.isfinite() ; x.logical_and(y) ; x.logical_not() ; torch.where(x > 0, x, y) ; x.where(y > 0, 0.1) ; torch.where(x > 0, 1, 0)
    x.clamp(min=y) ; x.clamp(max=0.1) ; x.relu() ; F.relu6(x) ; F.leaky_relu(x, 0.1) ; F.hardtanh(x) ; x.nan_to_num() ; x.masked_fill(y > 0, 2.7)
    x * torch.tensor(0.1) ; torch.tensor(0.1) * x ; torch.tensor([0.1]) / x ; torch.mul(0.1, x) ; x.to(y.dtype) ; x.clone().mul_(y) ; x.type_as(y)
    x.clone().div_(255) ; torch.div(x, y | 1, rounding_mode="trunc") ; x.sub(y) ; torch.arange(64).type_as(x) ; x * torch.tensor([1001]) ; F.relu(x * 2, inplace=True)
"""

# What the libraries compute, but not with operations that a program has.
REFUSED = (
    r"programs have no (floor_divide|remainder|reciprocal|truncating)|exactly rounded|MKL|followed only|common type"
)


def check_all_types(expression, convert, names):
    function = function_of(expression, "x, y")
    random = np.random.default_rng(1)
    pairs = list(itertools.product(names, repeat=2)) if re.search(r"\by\b", expression) else zip(names, names)
    compared = 0
    for pair in pairs:
        arguments = [convert(values(random, 64, name)) for name in pair]
        try:
            want = function(*arguments)
        except (TypeError, ValueError, RuntimeError, OverflowError):
            continue
        try:
            assert_same(tlc.jit(function)(*arguments), want)
            compared += 1
        except tlc.TraceError as error:
            assert re.search(REFUSED, str(error)), pair
        except AssertionError as error:
            raise AssertionError(f"{pair}: {error}") from None
    assert compared


@pytest.mark.parametrize("expression", lines(BOTH_COMPUTE + NUMPY_COMPUTES))
def test_numpy_arithmetic(expression):
    check_all_types(expression, np.asarray, ["bool", "uint8", "int16", "int64", "uint64", *FLOATS])


@pytest.mark.parametrize("expression", lines(BOTH_COMPUTE + TORCH_COMPUTES))
def test_torch_arithmetic(expression):
    check_all_types(expression, to_torch, ["bool", "uint8", "int8", "int64", *FLOATS])


@pytest.mark.parametrize("target", ["bool", *INTEGERS, "uint16", *FLOATS, "complex64", "float8_e4m3fn", "float8_e5m2"])
def test_casts(target):
    random = np.random.default_rng(1)
    for source in ["bool", *INTEGERS, *FLOATS]:
        x = values(random, 512, source)
        x[:2] = np.array([1 + 2**-8 + 2**-30, 1 + 2**-11 + 2**-30]).astype(x.dtype)  # these round twice
        check(lambda x: x.astype(dtype(target)), x)
        check(lambda x: x.to(getattr(torch, target)), to_torch(x))


def test_complex_parts():
    z = to_torch(values(np.random.default_rng(1), (3, 4), "complex64"))
    for expression in lines(
        "x.imag ; x.conj() ; torch.view_as_complex(torch.view_as_real(x).flip(-1)) ; torch.complex(x.imag, x.real)"
    ):
        check(function_of(expression), z)


def test_indices_from_an_argument():
    x = np.arange(12.0).reshape(3, 4)
    rows = np.array([2, -1, 0])
    for convert in (np.asarray, torch.tensor):
        check(lambda x, i: (x[i], x[i, i], x[:, (i + 1) % 4]), convert(x), convert(rows))
    with pytest.raises(tlc.Error, match=r"test_jit\.py:\d+"):
        tlc.jit(lambda x, i: x[i])(x, rows + 1)


def test_writes_to_new_arrays():
    def letterbox(x):
        canvas = np.zeros((6, 6), x.dtype)
        canvas[1:4, ::2] = x[:, 1:]
        canvas[canvas > 9] = 0.5
        canvas /= 2
        return canvas

    def rope(x):
        y = torch.empty(x.shape)
        y[:, 0::2] = -x[:, 1::2]
        y[:, 1::2] = x[:, 0::2]
        return y.mul_(0.5)

    asarray = np.asarray
    check(letterbox, np.arange(12.0).reshape(3, 4))
    check(rope, torch.arange(12.0).reshape(3, 4))
    assert np.asarray is asarray


def write_to_the_argument(x):
    x.reshape(-1)[0] = 1
    return x


def read_through_a_view(x):
    y = x * 2
    view = y.T
    y += 1
    return view * 1


def swallow_the_error(x):
    try:
        return x.sum()
    except ValueError:
        return x


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
@pytest.mark.parametrize(
    ("function", "message", "line"),
    [
        (lambda x: x.sum(), "sum", 0),
        (lambda x: x @ x, "matmul", 0),
        (lambda x: np.exp(x), "exp", 0),
        (lambda x: torch.sin(x), "sin", 0),
        (lambda x: x if x[0, 0] > 0 else -x, "values", 0),
        (lambda x: x[x > 0], "depends on its data", 0),
        (lambda x: x.reshape(5), r"reshape \[2, 2\] into \[5\]", 0),
        (lambda x: x.tolist(), "tolist", 0),
        (lambda x: einops.reduce(x, "a b -> a", "max"), "max", 0),
        (write_to_the_argument, "write to an argument", 1),
        (read_through_a_view, "share its memory", 4),
        (swallow_the_error, "sum", 2),
    ],
)
def test_what_cannot_be_traced_names_the_line(convert, function, message, line):
    place = rf"test_jit\.py:{function.__code__.co_firstlineno + line}: "
    with pytest.raises(tlc.TraceError, match=place + ".*" + message):
        tlc.jit(function)(convert(np.ones((2, 2))))


def test_other_arguments_are_constants_of_the_cache_key():
    traced = []

    @tlc.jit
    def scale(x, factor=1):
        traced.append(factor)
        return x * factor

    x = np.arange(3, dtype=np.int8)
    factors = [1, 1.0, True, 0.0, -0.0, np.float32(1)]
    for factor in factors * 2:
        assert_same(scale(x, factor=factor), x * factor)
    assert len(traced) == len(factors)


def test_the_default_type_of_torch_is_in_the_key():
    half = tlc.jit(lambda x: x / 2)
    half(torch.arange(3))
    torch.set_default_dtype(torch.float64)
    try:
        assert half(torch.arange(3)).dtype == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_containers_methods_and_nesting():
    Pair = collections.namedtuple("Pair", "flipped count")
    table = np.random.default_rng(1).random(5000)

    class Model:
        @tlc.jit
        def __call__(self, parts):
            return {"pair": Pair(flip(np.stack(parts["xs"]) * table), len(parts))}

    x = np.arange(5000.0)
    pair = Model()({"xs": [x, -x]})["pair"]
    assert_same(pair.flipped, (np.stack([x, -x]) * table)[::-1])
    assert pair.count == 1


@tlc.jit
def flip(x):
    return x[::-1]


def test_jitted_functions_pickle():
    for function in (flip, tlc.jit(np.flipud)):
        assert pickle.loads(pickle.dumps(function))(np.arange(2)).tolist() == [1, 0]


def test_numpy_pads_strings_with_a_digit():
    with pytest.raises(tlc.TraceError, match="<U1"):
        tlc.jit(lambda x: np.pad(x, 1))(np.array(["a"]))


def test_a_matrix_is_not_taken_for_an_array():
    with pytest.raises(TypeError, match="matrix"):
        tlc.jit(lambda x: x * x)(np.matrix(np.ones((2, 2))))


def test_jax_arrays_are_only_moved():
    x = jnp.arange(6.0).reshape(2, 3)
    check(lambda x: einops.repeat(x.T[::-1], "a b -> (b 2) a"), x)
    for function in (lambda x: x * 2, lambda x: jnp.flip(x)):
        with pytest.raises(tlc.TraceError, match="JAX"):
            tlc.jit(function)(x)
