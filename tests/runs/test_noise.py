import numpy as np
import pytest

from surefoot.runs.simulator import coloured


@pytest.mark.parametrize("exponent", [0, 1, 2])
def test_coloured_noise_keeps_its_variance_and_has_its_spectrum(exponent):
    noise = coloured(np.random.default_rng(0).standard_normal((256, 500, 4), np.float32), exponent)
    power = (abs(np.fft.rfft(noise, axis=0)) ** 2).mean((1, 2))
    assert noise.var() == pytest.approx(1, abs=0.05)
    assert power[4] / power[40] == pytest.approx(10**exponent, rel=0.1)
    assert abs(np.mean(noise[..., 0] * noise[..., 1])) < 0.05
