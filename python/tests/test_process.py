"""Threads, forks, signals and faults. What could end the interpreter runs in one of its own."""

import concurrent.futures
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch
from arrays import assert_same

import tlc
from tlc import _plans


def run_script(text, *options, cwd=None):
    script = "import os, signal, sys, threading, time\nimport numpy as np, tlc\n" + textwrap.dedent(text)
    done = subprocess.run(
        [sys.executable, *options, "-c", script], check=False, capture_output=True, text=True, timeout=120, cwd=cwd
    )
    assert done.returncode == 0, done.stderr


def test_importing_loads_nothing_heavy():
    run_script("""
        assert not {"torch", "jax", "einops", "ml_dtypes", "dask"} & sys.modules.keys()
        assert not tlc._bridge.is_loaded()
    """)


def test_threads_share_a_program_while_plans_come_and_go(monkeypatch):
    monkeypatch.setattr(_plans, "MAX_PLANS", 4)
    tlc.set_threads(None)
    program = tlc.compile("permute() |> flip(0)")

    def work(seed):
        random = np.random.default_rng(seed)
        for _ in range(100):
            x = random.random(random.integers(1, 4, 2))
            assert_same(program(x), x.T[::-1])

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert len(_plans._plans) <= 4


def test_the_limit_on_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3,1")
    assert tlc._native.threads() == 3
    tlc.set_threads(1)
    assert tlc._native.threads() == 1
    tlc.set_threads(None)
    with pytest.raises(tlc.Error):
        tlc.set_threads(0)


@pytest.mark.parametrize("parent_calls", [False, True])
def test_children_and_grandchildren(parent_calls):
    run_script(f"""
        x = np.arange(4_000_000.0).reshape(2000, 2000)
        program = tlc.compile("permute()") if {parent_calls} else lambda x: tlc.run("permute()", x)

        def check():
            assert (program(x) == x.T).all() and (program(x[:2]) == x[:2].T).all()

        def descend(depth):
            if depth < 3 or {parent_calls}:
                check()
            if depth > 0:
                child = os.fork()
                if child == 0:
                    descend(depth - 1)
                    os._exit(0)
                assert os.waitpid(child, 0)[1] == 0
                check()

        descend(3)
    """)


def test_a_fork_while_another_thread_is_in_a_call():
    run_script("""
        x = np.ones((1000, 1000))
        def spin():
            while True:
                tlc.run("permute()", x)
        threading.Thread(target=spin, daemon=True).start()
        for _ in range(5):
            time.sleep(0.01)
            child = os.fork()
            if child == 0:
                os._exit(int(tlc.run("permute()", x).sum() != x.size))
            assert os.waitpid(child, 0)[1] == 0
    """)


class Flipped(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, k):
        return tlc.run("flip()", torch.arange(2 << 20) + k)


@pytest.mark.filterwarnings("ignore")
def test_data_loader_workers():
    want = torch.stack([Flipped()[k] for k in range(8)])
    loader = torch.utils.data.DataLoader(Flipped(), batch_size=2, num_workers=2, multiprocessing_context="fork")
    assert torch.equal(torch.cat(list(loader)), want)


# A claim that is neither proved nor refuted is evaluated at every index, which here would take hours.
ENDLESS = """
    import warnings; warnings.simplefilter("ignore")
    endless = tlc.compile("input x: f32[n] assert x |> map(v -> v + v) == x |> map(v -> 2*v) output y = x |> slice(0)")
    x = np.broadcast_to(np.float32(1), 1 << 36)
"""


def test_ctrl_c_stops_a_long_call_while_other_threads_run():
    run_script(
        ENDLESS
        + """
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        endless(x)
        sys.exit("the call ended by itself")
    except KeyboardInterrupt:
        assert endless(x[:2]) == 1
    """
    )


def test_a_handler_that_does_not_raise_lets_the_call_go_on():
    run_script(
        ENDLESS
        + """
    ticks = []
    def tick(*_):
        ticks.append(1)
        if len(ticks) == 3:
            raise TimeoutError
    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    try:
        endless(x)
    except TimeoutError:
        os._exit(0)
    sys.exit("the call ended by itself")
    """
    )


@pytest.mark.parametrize("enable", ["", "faulthandler.enable()"])
@pytest.mark.parametrize("options", [(), ("-X", "faulthandler")])
def test_a_mapped_file_that_shrinks_is_an_error(enable, options, tmp_path):
    script = f"""
        import faulthandler
        tlc.contiguous(np.ones(1))
        {enable}
        for side in (1, 40, 2000):
            mapped = np.memmap("shrinks", np.float32, "w+", shape=(side, side))
            plain = np.asarray(mapped)
            whole = np.ones_like(plain)
            os.truncate("shrinks", 0)
            for x, out in ((mapped, None), (plain, None), (plain.T[::-1], None), (whole, plain)):
                try:
                    tlc.run("permute()", x, out=out)
                    sys.exit("there was no error")
                except tlc.Error as error:
                    assert "fault" in str(error), error
    """
    run_script(script, *options, cwd=tmp_path)


def test_faulthandler_still_reports_other_faults():
    script = "import ctypes, faulthandler, tlc; tlc.contiguous(b'a'); faulthandler.enable(); tlc.contiguous(b'a'); ctypes.string_at(8)"
    done = subprocess.run([sys.executable, "-c", script], check=False, capture_output=True, text=True, timeout=120)
    assert "Fatal Python error: Segmentation fault" in done.stderr


def test_settings_that_a_script_makes_reach_the_library():
    run_script("""
        os.environ["TLC_KERNELS"] = "none of them"
        try:
            tlc.run("permute()", np.eye(2))
            sys.exit("there was no error")
        except tlc.Error as error:
            assert "TLC_KERNELS" in str(error)
    """)
