"""trace and equiv, at open sizes."""

import einops
import numpy as np
import pytest
import torch
from arrays import assert_same, values
from test_jit import function_of, lines
from test_process import run_script

import tlc

BOTH = """
    x.reshape(-1, x.shape[-1]) ; x.T ; x[1:, :5, -3:] ; x[:, ::2, 1:-1:3] ; x[..., None, -1] ; x[:, x.shape[1] // 2 :]
    x[:, -(x.shape[2] // 2) :] ; x[:, [0, -1]] ; x.diagonal(1, 1, 2) ; x * 2 + x[:1] ; x / x.shape[0]
    einops.repeat(x, "a b c -> (c r) b a", r=2) ; tlc.repeat(x, "a b c -> a (b r) c", r=x.shape[0])
"""
NUMPY = """
    x[::-1, 4:0:-2] ; np.roll(x, x.shape[0] // 2, 1) ; np.roll(x, 3) ; np.fft.fftshift(x) ; np.rot90(x) ; np.tril(x, -1)
    np.pad(x, ((0, -x.shape[0] % 4), (1, 1), (0, 0))) ; np.pad(x, 2, "reflect") ; np.tile(x, (1, 2, x.shape[0]))
    np.concatenate([x, x[:, ::-1]], 1) ; np.array_split(x, 3, 2) ; x.repeat(2, 1) ; np.diag(x[0, 0], 1)
    x[:, np.arange(x.shape[1])[::-1]] ; x[(np.arange(x.shape[0]) + 1) % x.shape[0]] ; x + np.ones(x.shape[1:], x.dtype)
    np.where(np.arange(x.shape[2]) < 2, x, 0) ; np.ascontiguousarray(x.transpose(1, 2, 0))
"""
TORCH = """
    x.flatten(1) ; x.permute(1, 2, 0).view(x.size(1), -1) ; torch.roll(x, (1, x.shape[0]), (1, 2)) ; x.triu(1)
    F.pad(x, (0, -x.shape[2] % 4)) ; x.repeat(1, 2, x.shape[0]) ; torch.reshape(x, (x.shape[1], -1)) ; x.tensor_split(2, 1)
    x[:, torch.arange(x.shape[1]).flip(0)] ; torch.cat([x, x.new_zeros(1, *x.shape[1:])]) ; x[:, :1].expand(-1, 3, -1)
    torch.cat([x, x], -1).chunk(2, -1) ; x + torch.zeros(x.shape[1], x.shape[2]) ; x.unsqueeze(1).squeeze(1)
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("like", "expression"),
    [(np, each) for each in lines(BOTH + NUMPY)] + [(torch, each) for each in lines(BOTH + TORCH)],
)
def test_a_program_of_open_sizes_does_what_its_function_does(like, expression):
    function = function_of(expression)
    program = tlc.compile(str(tlc.trace(function, [("a", "b", "c")], like=like, dtypes=like.float32)))
    random = np.random.default_rng(1)
    for shape in [(1, 1, 1), (2, 7, 3), (5, 2, 6), (4, 4, 9)]:
        x = like.asarray(values(random, shape, "float32"))
        want = function(x) if "view" not in expression else x.permute(1, 2, 0).reshape(x.size(1), -1)
        assert_same(program(x), tuple(want) if isinstance(want, list) else want)


def patchify(x):
    b, c, h, w = x.shape
    x = x.reshape(b, c, h // 16, 16, w // 16, 16).permute(0, 2, 4, 3, 5, 1)
    return x.reshape(b, -1, 16 * 16 * c)


def patches(pattern):
    return lambda x: einops.rearrange(x, pattern, p=16, q=16)


@pytest.mark.parametrize("shape", [("b", 3, "16*h", "16*w"), ("b", "c", "h", "w")])
def test_functions_programs_and_text_compare_alike(shape):
    right = "b c (h p) (w q) -> b (h w) (p q c)"
    steps = f'rearrange("{right}", p=16, q=16)'
    for other in (patches(right), steps, tlc.compile(f"input image output y = image |> {steps}")):
        for pair in ((patchify, other), (other, patchify)):
            report = tlc.equiv(*pair, shapes=[shape])
            assert report and (report.status, report.counterexample) == ("proved", None), str(report)


def test_a_counterexample_is_real():
    wrong = patches("b c (h p) (w q) -> b (w h) (p q c)")
    report = tlc.equiv(patchify, wrong, shapes=[("b", 3, "16*h", "16*w")], assume="h <= w")
    assert not report and report.status == "refuted"
    b, h, w = (report.counterexample.sizes[name] for name in "bhw")
    assert h <= w
    x = torch.arange(b * 3 * 256 * h * w).reshape(b, 3, 16 * h, 16 * w)
    assert patchify(x)[report.counterexample.index] != wrong(x)[report.counterexample.index]


def test_assumptions_narrow_the_claim_and_are_reported():
    def twice(x):
        return np.fft.fftshift(np.fft.fftshift(x))

    assert tlc.equiv(twice, lambda x: x, [("n",)]).counterexample.sizes == {"n": 3}
    report = tlc.equiv(twice, lambda x: x, [("n",)], assume=["n % 2 == 0"])
    assert report and "n % 2 == 0" in report.conditions


def test_functions_must_accept_the_same_sizes():
    report = tlc.equiv(lambda x: x.reshape(-1, 2).reshape(-1), lambda x: x, [("n",)])
    assert report.counterexample.kind == "domain"


def test_steps_may_use_the_open_sizes():
    assert tlc.equiv(lambda x: np.fft.fftshift(x), "roll(0, n // 2)", [("n",)])


def test_slices_are_clamped():
    assert tlc.equiv(lambda x: np.concatenate([x[:5], x[5:]]), lambda x: x, [("n",)])


@pytest.mark.parametrize(
    ("left", "right", "assume", "status"),
    [
        ("x[(np.arange(x.shape[0]) + 1) % x.shape[0]]", "np.roll(x, -1, 0)", (), "proved"),
        ("x[(np.arange(x.shape[0]) + 1) % x.shape[0]]", "np.roll(x, 1, 0)", (), "refuted"),
        ("x.index_select(0, torch.arange(0, x.shape[0], 2))", "x[::2]", (), "proved"),
        ("x[(np.arange(x.shape[0] - 1) + 1)[:, None] - np.arange(2)]", "np.stack([x[1:], x[:-1]], 1)", (), "proved"),
        ("np.roll(x, 3, 0)", "np.concatenate([x[-3:], x[:-3]])", (), "refuted"),
        ("np.roll(x, 3, 0)", "np.concatenate([x[-3:], x[:-3]])", "n >= 3", "proved"),
        ("F.pad(x, (2, 2), 'reflect')", "np.pad(x, ((0, 0), (2, 2)), 'reflect')", (), "refuted"),
        ("F.pad(x, (2, 2), 'reflect')", "np.pad(x, ((0, 0), (2, 2)), 'reflect')", "m > 2", "proved"),
    ],
)
def test_verdicts(left, right, assume, status):
    functions = [function_of(text) for text in (left, right)]
    assert tlc.equiv(*functions, [("n", "m")], assume=assume).status == status


def test_two_libraries():
    shapes = [("h", "w"), ("w",)]
    pair = (lambda x, y: x.transpose(1, 0) * 0.5 - y[:, None], lambda x, y: (0.5 * x - y).t())
    assert tlc.equiv(*pair, shapes, like=(np, torch), dtypes="f32")
    tenth = [lambda x: x * 0.1] * 2
    assert tlc.equiv(*tenth, [("n",)], like=(np, torch), dtypes=np.float16).status == "refuted"


def test_a_branch_needs_an_assumption_that_settles_it():
    def landscape(x):
        return x.T if x.shape[0] > x.shape[1] else x

    with pytest.raises(tlc.TraceError, match=r"test_equiv\.py:\d+: cannot branch on h > w"):
        tlc.trace(landscape, [("h", "w")])
    assert tlc.equiv(landscape, lambda x: x, [("h", "w")], assume="h <= w")
    assert tlc.equiv(landscape, "permute()", [("w + 1", "w")])


@pytest.mark.parametrize(
    ("expression", "options", "message"),
    [
        ("x.transpose(0, 1)", {}, "like="),
        ("x.repeat(2, 1)", {}, "like="),
        ("x * 0.1", {"dtypes": "f16"}, "like="),
        ("x / 2", {"like": np}, "dtypes="),
        ("x.squeeze()", {}, "branch on h == 1"),
        ("[x[k] for k in range(x.shape[0])]", {}, "open size h"),
        ("x[: int(x.shape[0] / 2)]", {}, "write //"),
        ("torch.flip(x, [0])", {"like": np}, "PyTorch's flip"),
        ("x.sum()", {}, "sum"),
    ],
)
def test_a_meaning_that_is_not_given_is_an_error(expression, options, message):
    with pytest.raises(tlc.TraceError, match=message):
        tlc.trace(function_of(expression), [("h", "w")], **options)


def test_a_method_of_one_library_settles_the_rest():
    assert tlc.equiv(lambda x: x.unsqueeze(0)[0].transpose(0, 1), "permute()", [("h", "w")])


def test_tracing_needs_no_torch():
    run_script("""
        f = lambda x: x.permute(1, 0).contiguous().view(x.size(1), -1).float()
        assert tlc.equiv(f, lambda x: x.T.copy().astype(np.float32), [("h", "w")])
        assert "torch" not in sys.modules
    """)


def test_names_do_not_clash():
    def function(input, v):
        return np.tril(input) + v

    program = tlc.trace(function, [("i0", "v"), ("v",)], like=np, dtypes="i64")
    assert_same(program(np.ones((2, 3), int), np.arange(3)), function(np.ones((2, 3), int), np.arange(3)))


def test_shapes_and_assumptions_are_only_expressions():
    for options in ({"shapes": [("n] output z = x #",)]}, {"shapes": [("n",)], "assume": "n > 1 assume n < 1"}):
        with pytest.raises(tlc.Error, match="expected"):
            tlc.trace(lambda x: x, **options)
