"""`enzpy dump` for a GPU, which needs none."""

import pytest

from enzpy.cli import main
from tests.gpu.compiling import assemble, compile_module

SAXPY = ["bench.gpu.kernels:saxpy", "a=active:f32", "x=dup:f32[:]", "y=dup:f32[:]"]
PLAIN = ["tests.gpu.test_dump:squares", "x=dup:f64[:]"]


def squares(x):
    return (x * x).sum()


def dump(capsys, *args):
    assert not main(["dump", *args])
    return capsys.readouterr().out


def test_a_kernel(capsys):
    text = dump(capsys, *SAXPY, "--target", "cuda")
    assert list(compile_module(text)) == ["saxpy_gradient"]
    assert dump(capsys, *SAXPY) == text


def test_a_plain_function(capsys):
    assert compile_module(dump(capsys, *PLAIN, "--target", "cuda"))
    assert "gpu." not in dump(capsys, *PLAIN)


def test_ptx(capsys):
    ptx = dump(capsys, *SAXPY, "--ptx")
    assert ".target sm_90" in ptx
    assert len(assemble(ptx).float_atomics) == 1


def test_ptx_for_another_architecture(capsys):
    assert ".target sm_80" in dump(capsys, *PLAIN, "--target", "cuda", "--ptx", "sm_80")


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--target", "cpu"], "need --target cuda"), (["--ptx", "hopper"], "such as sm_90")],
)
def test_a_wrong_option(options, message, capsys):
    assert main(["dump", *SAXPY, *options])
    assert message in capsys.readouterr().err
