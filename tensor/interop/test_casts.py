"""Every cast to and from a narrow type, against ml_dtypes, but for where docs/language.md differs on purpose."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

FLOATS = [
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e4m3fnuz",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "float4_e2m1fn",
]
INTEGERS = ["int4", "uint4", "int2", "uint2"]
WIDE_FLOATS = ["float16", "bfloat16", "float32", "float64"]
WIDE_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
WIDE = ["bool", *WIDE_INTEGERS, *WIDE_FLOATS]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def dtype(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def is_float(name):
    return name in FLOATS + WIDE_FLOATS


def limits(name):
    return (ml_dtypes.finfo if is_float(name) else ml_dtypes.iinfo)(dtype(name))


def values_of(name):
    """Every value of a type of up to 16 bits. For a wider one, those at and beside each point where rounding turns."""
    if name == "bool":
        return np.array([False, True])
    if limits(name).bits <= 16:
        return (
            np.arange(1 << limits(name).bits)
            .astype(f"u{dtype(name).itemsize}")
            .view(dtype(name))
        )
    points = values_of("bfloat16").astype(np.float64)
    if is_float(name):
        points = points.astype(name)
        return np.concatenate(
            [points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)]
        )
    points = points[(points >= limits(name).min) & (points < limits(name).max)].astype(
        name
    )
    return np.concatenate([points, points + 1, points - 1])


def rounded_to_odd(values):
    """Gives float32 values that round to any narrow type as the originals do. ml_dtypes would round those twice."""
    exact = (values if values.itemsize == 8 else values.astype(np.float64)).astype(
        np.longdouble
    )
    near = exact.astype(np.float32)
    other = np.nextafter(
        near, np.where(exact > near, np.inf, -np.inf).astype(np.float32)
    )
    return np.where(
        (near != exact) & (near.view(np.uint32) % 2 == 0) & ~np.isnan(near), other, near
    )


def expected(values, source, target, saturate):
    if target == "bool":
        return values.astype(np.float64) != 0
    if is_float(target):
        wide = rounded_to_odd(values)
        if saturate:
            largest = np.float64(limits(target).max)
            wide = wide.astype(np.float64).clip(-largest, largest)
        return wide.astype(dtype(target))
    if is_float(source):
        low, high = int(limits(target).min), int(limits(target).max)
        whole = (
            np.trunc(np.nan_to_num(values.astype(np.float64)))
            .astype(np.longdouble)
            .clip(low, high)
        )
        return whole.astype(np.uint64 if target == "uint64" else np.int64).astype(
            dtype(target)
        )
    return values.astype(np.int64).astype(dtype(target))


def is_settled(values, target):
    """ml_dtypes gives no deliberate answer for a NaN where there is none, or for a subnormal as a bare exponent."""
    wide = values.astype(np.float64)
    if target == "float4_e2m1fn":
        return ~np.isnan(wide)
    if target == "float8_e8m0fnu":
        return ~((wide > 2.0**-127) & (wide < 2.0**-126))
    return np.ones(len(values), bool)


@pytest.mark.parametrize("source", FLOATS + INTEGERS + WIDE)
def test_casts(tlc, source):
    targets = FLOATS + INTEGERS + (WIDE if source not in WIDE else [])
    casts = [(target, False) for target in targets] + [
        (target, True) for target in targets if is_float(target)
    ]
    values = values_of(source)
    np.save("x.npy", values)
    program = [f"input x: {source}"]
    outputs = []
    for n, (target, saturate) in enumerate(casts):
        program.append(f"output y{n} = x |> cast({target}{', saturate=1' * saturate})")
        outputs += ["-o", f"y{n}.raw"]
    Path("casts.tl").write_text("\n".join(program))
    tlc("run", "casts.tl", "x.npy", *outputs)

    for n, (target, saturate) in enumerate(casts):
        got, want = (
            np.fromfile(f"y{n}.raw", dtype(target)),
            expected(values, source, target, saturate),
        )
        bits = f"u{got.itemsize}"
        alike = (got.view(bits) == want.view(bits)) | np.isnan(
            got.astype(float)
        ) & np.isnan(want.astype(float))
        faults = np.flatnonzero(~alike & is_settled(values, target))[:4]
        assert not faults.size, (
            f"{values[faults]} to {target}, {saturate=}: {got[faults]}, not {want[faults]}"
        )
