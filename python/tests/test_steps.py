"""rearrange, repeat, contiguous and run, against einops and each library."""

import array
import ctypes
import tracemalloc

import einops
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from arrays import assert_same, strided, to_numpy, to_torch

import tlc

TYPES = ["uint8", "int16", "float32", "float64", "complex64", "bool", "bfloat16", "float8_e4m3fn", "float16"]


def grouped(random, axes):
    """Cut a list of axes into groups, some of them empty."""
    groups = [[]]
    for axis in axes:
        groups[-1].append(axis)
        while random.random() < 0.55:
            groups.append([])
    return groups


def side(random, groups):
    words = [str(random.choice(["1", "()"])) if not group else " ".join(group) for group in groups]
    return " ".join(f"({word})" if len(group) > 1 else word for word, group in zip(words, groups))


def random_pattern(random, repeats):
    """Return a pattern, a shape for it and its keywords."""
    names = [
        str(name) for name in random.choice(["a", "b2", "c_d", "input", "π", "max", "x"], random.integers(6), False)
    ]
    sizes = {name: int(random.integers(1, 5)) for name in names}
    left = grouped(random, names)
    given = {name: sizes[name] for group in left for name in group[1:]}
    shape = [int(np.prod([sizes[name] for name in group])) for group in left]
    if random.random() < 0.4:
        place = random.integers(len(left) + 1)
        left.insert(place, ["..."])
        shape[place:place] = random.integers(0, 4, random.integers(3)).tolist()
        names.append("...")
    if repeats:
        given["r"] = int(random.integers(0, 4))
        names += ["r", "2", "2"][: random.integers(1, 4)]
    right = grouped(random, [str(name) for name in random.permutation(names)])
    return f"{side(random, left)} -> {side(random, right)}", shape, given


@pytest.mark.parametrize("verb", ["rearrange", "repeat"])
@pytest.mark.parametrize("library", ["numpy", "torch", "list"])
def test_patterns_give_what_einops_gives(verb, library):
    random = np.random.default_rng(1)
    for _ in range(150):
        pattern, shape, sizes = random_pattern(random, verb == "repeat")
        x = strided(random, shape, str(random.choice(TYPES)), backwards=library != "torch")
        if library == "torch":
            x = to_torch(x)
        elif library == "list" and shape[0]:
            x = [x[k, ...] for k in range(shape[0])]
        got = getattr(tlc, verb)(x, pattern, **sizes)
        assert_same(got, getattr(einops, verb)(x, pattern, **sizes))
        assert got.is_contiguous() if library == "torch" else got.flags.c_contiguous


@pytest.mark.parametrize("pattern", ["… a -> a …", "a b->b a", "a 01 -> a", "(a) b -> (b  a) ()", "a ... -> (...) a"])
def test_einops_spellings(pattern):
    x = np.arange(3).reshape(3, 1)
    assert_same(tlc.rearrange(x, pattern), einops.rearrange(x, pattern))


def test_lists_of_mixed_types_and_long_lists():
    for parts in ([np.ones(2, "u1"), np.ones(2, "f4")], [torch.ones(2), torch.ones(2).int()], list(np.eye(300))):
        assert_same(tlc.rearrange(parts, "a b -> b a"), einops.rearrange(parts, "a b -> b a"))


@pytest.mark.parametrize("name", ["U3", ">f4", ">c16", "M8[ms]", "longdouble", "V0", [("a", "u1"), ("b", "f8")]])
def test_any_fixed_size_type_is_moved(name):
    dtype = np.dtype(name)
    x = np.ndarray((3, 4), dtype, bytearray(b"\1\0\0\0\2\0\0\0\3\0\0\0" * 20)).T[::-1]
    y = tlc.contiguous(x)
    assert (y.dtype, y.shape, y.tobytes()) == (dtype, x.shape, x.tobytes())


def test_a_field_of_packed_records():
    records = np.zeros((2, 3), [("a", "u1"), ("b", "f4")])
    records["b"] = np.arange(6).reshape(2, 3)
    for _ in range(2):
        assert_same(tlc.rearrange(records["b"], "a b -> b a"), records["b"].T)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1,), (5, 7), (1100, 1000)])
@pytest.mark.parametrize("convert", [np.asarray, torch.tensor, jnp.asarray])
def test_a_result_is_new_and_of_the_input_s_kind(shape, convert):
    x = convert(np.random.default_rng(1).random(shape, np.float32))
    y = tlc.contiguous(x)
    assert type(y) is type(x)
    assert_same(y, x)
    assert not np.shares_memory(np.asarray(x), np.asarray(y))


def test_an_input_is_not_copied():
    x = np.zeros((1000, 1000))[::-2, ::3].T
    tlc.rearrange(x, "a b -> (a b)")
    tracemalloc.start()
    y = tlc.rearrange(x, "a b -> (a b)")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert y.nbytes <= peak < 1.1 * y.nbytes


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor, jnp.asarray])
def test_large_results_keep_their_memory_while_a_view_lives(convert):
    views = [tlc.contiguous(convert(np.full(2 << 20, k, np.float32)))[::2] for k in range(8)]
    for k, view in enumerate(views):
        assert (to_numpy(view) == k).all()


def test_other_arrays_give_numpy_arrays():
    x = np.arange(6, dtype=np.int32).reshape(2, 3)

    class Interface:
        __array_interface__ = x.__array_interface__

    class Capsule:
        __dlpack__ = x.__dlpack__
        __dlpack_device__ = x.__dlpack_device__

    for other in (memoryview(x), Interface(), Capsule(), np.ctypeslib.as_ctypes(x), x.view(np.recarray)):
        assert_same(tlc.rearrange(other, "a b -> b a"), x.T)
    assert tlc.run("flip()", b"abc").tobytes() == b"cba"
    assert tlc.run("flip()", array.array("h", [1, 2])).tolist() == [2, 1]
    assert tlc.contiguous(ctypes.c_double(1.5)) == tlc.contiguous(np.float64(1.5)) == 1.5


def test_lazy_conjugation_and_negation_are_resolved():
    z = torch.tensor([[1 + 2j, 3 - 4j]])
    for x in (z, z.conj(), z.imag, z.conj().imag):
        assert_same(tlc.rearrange(x, "a b -> b a"), x.T)


def freed(size):
    x = torch.ones(100)[1:]
    x.untyped_storage().resize_(size)
    return x


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, device="meta"), "device meta"),
        (lambda: torch.ones(2, requires_grad=True), "gradients"),
        (lambda: torch.eye(2).to_sparse(), "dense"),
        (lambda: torch.eye(2).to_sparse_csr(), "dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "dense"),
        (lambda: torch.quantize_per_tensor(torch.ones(2), 0.1, 0, torch.qint8), "scales"),
        (lambda: freed(0), "storage"),
        (lambda: freed(399), "storage"),
        (lambda: np.array([None]), "objects"),
        (lambda: np.array(["a"], "T"), "objects"),
        (lambda: np.ma.masked_array([1, 2]), "masked"),
        (lambda: [1, 2], "expected an array"),
        (lambda: None, "expected an array"),
    ],
)
def test_what_cannot_be_read_is_a_type_error(make, message):
    tlc.contiguous(torch.ones(2))
    tlc.contiguous(torch.ones(99))  # a cached plan must not skip the checks
    x = make()
    with pytest.raises(TypeError, match=message):
        tlc.contiguous(x)


def test_gradients_matter_only_while_they_are_enabled():
    with torch.no_grad():
        assert_same(tlc.contiguous(torch.nn.Parameter(torch.ones(2))), torch.ones(2))


def test_jax():
    x = jnp.arange(6, dtype=jnp.bfloat16).reshape(2, 3)
    assert_same(tlc.repeat(x, "a b -> b (2 a)"), einops.repeat(x, "a b -> b (2 a)"))
    with pytest.raises(TypeError, match="narrow"):
        tlc.run("cast(f64)", x)
    with jax.enable_x64(True):
        assert tlc.run("cast(f64)", x).dtype == np.float64
    with pytest.raises(TypeError, match=r"jax\.jit"):
        jax.jit(tlc.contiguous)(x)


def test_narrow_results():
    assert tlc.run("cast(bf16)", np.ones(2)).dtype.name == "bfloat16"
    assert tlc.run("cast(float8_e5m2)", torch.ones(2)).dtype == torch.float8_e5m2
    assert tlc.run("bitcast(uint4)", np.array([0x21], np.uint8)).tolist() == [1, 2]


def test_keywords_are_params():
    x = np.arange(12).reshape(3, 4)
    for shift in (1, -2, np.int8(1)):
        assert_same(tlc.run("roll(0, shift) |> flip(1)", x, shift=shift), np.roll(x, shift, 0)[:, ::-1])
    with pytest.raises(TypeError):
        tlc.run("roll(0, shift) |> flip(1)", x, shift=1.0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: tlc.rearrange(x, "(a b) -> a b", b=4), "multiple of 4"),
        (lambda x: tlc.rearrange(x, 'a -> a") |> flip("'), "quote"),
        (lambda x: tlc.rearrange(x, "a -> a", **{"a=6) |> flip(b": 1}), "name of an axis"),
        (lambda x: tlc.run("flop()", x), "flip"),
        (lambda x: tlc.run("flip()\0", x), "-e:1:7"),
        (lambda x: tlc.run("roll(0, n)", x, n=1 << 70), "int64"),
    ],
)
def test_faults(call, message):
    with pytest.raises(tlc.Error, match=message):
        call(np.arange(6))


def test_a_result_too_large_for_memory():
    with pytest.raises(MemoryError):
        tlc.repeat(np.ones(1), "a -> (a r)", r=1 << 55)
