"""The two floating-point formats and the constants that depend on them."""

import struct
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """A format's layout and its polynomials.

    Coefficients start with the constant term. Each set minimises the largest relative error of
    the function it serves, and was rounded one coefficient at a time, refitting the rest.
    """

    width: int
    fraction_bits: int
    bias: int
    # ln 2 as a sum. The first part is short enough for its product with any exponent to be exact.
    ln2: tuple[float, float]
    # (exp(r) - 1 - r) / r**2 in r, for |r| <= ln 2 / 2.
    exp: tuple[float, ...]
    # (2 atanh(s) - 2s) / s**3 in s**2, for |s| <= (sqrt(2) - 1) / (sqrt(2) + 1).
    log: tuple[float, ...]
    # (sin(r) - r) / r**3 in r**2, for |r| <= pi/4.
    sin: tuple[float, ...]
    # (cos(r) - 1 + r**2 / 2) / r**4 in r**2, for |r| <= pi/4.
    cos: tuple[float, ...]
    # erf(x) / x - 1 in x**2, for |x| <= 1. This and the next are weighted least-squares fits.
    erf: tuple[float, ...]
    # log(erfc(x)) in x - 1, from 1 up to `erf_saturated`, where erf rounds to 1.
    log_erfc: tuple[float, ...]
    erf_saturated: float

    @property
    def negligible(self) -> float:
        """Below this size x + x**2 / 2 rounds to x."""
        return 2.0 ** -(self.fraction_bits + 2)

    def encode(self, value: float) -> int:
        """The bits of the nearest number in this format."""
        return int.from_bytes(struct.pack(">d" if self.width == 64 else ">f", value), "big")


FLOAT64 = Format(
    width=64,
    fraction_bits=52,
    bias=1023,
    ln2=(0.6931471805598903, 5.497923018708371e-14),
    exp=(
        0.5000000000000006,
        0.1666666666666664,
        0.041666666666575716,
        0.008333333333364655,
        0.0013888888931630336,
        0.00019841269761980618,
        2.480150528785046e-05,
        2.755737575642266e-06,
        2.7626024794328226e-07,
        2.5062352770238653e-08,
    ),
    log=(
        0.6666666666666735,
        0.399999999994098,
        0.28571428743513516,
        0.22222198452795783,
        0.18183570846819802,
        0.1531387688188877,
        0.14797755691734837,
    ),
    sin=(
        -0.1666666666666663,
        0.00833333333332184,
        -0.0001984126982935854,
        2.7557313538522603e-06,
        -2.5050734391294287e-08,
        1.5895433447424623e-10,
    ),
    cos=(
        0.041666666666666595,
        -0.0013888888888873325,
        2.4801587288983682e-05,
        -2.755731421007583e-07,
        2.08757042711147e-09,
        -1.1358683337281165e-11,
    ),
    erf=(
        0.12837916709551256,
        -0.3761263890318347,
        0.11283791670943219,
        -0.026866170643026575,
        0.005223977605729029,
        -0.0008548325919651171,
        0.00012055293465216581,
        -1.492471250956397e-05,
        1.644715486875398e-06,
        -1.6206608362519616e-07,
        1.371262884213081e-08,
        -7.78307210323148e-10,
    ),
    log_erfc=(
        -1.8496055099332482,
        -2.638967514234781,
        -0.8431072563592646,
        -0.04156109802694058,
        0.010033825191798334,
        -0.0019779012675000176,
        0.00023731656731886943,
        2.629611203847589e-05,
        -2.719876824761555e-05,
        9.671310794401902e-06,
        -2.132038368020531e-06,
        2.0497697490422166e-07,
        5.788551099698409e-08,
        -3.333190079875522e-08,
        8.50072486369858e-09,
        -1.3156454130074462e-09,
        1.1894621953585655e-10,
        -4.846825208635177e-12,
    ),
    erf_saturated=6.0,
)

FLOAT32 = Format(
    width=32,
    fraction_bits=23,
    bias=127,
    ln2=(0.693145751953125, 1.428606765330187e-06),
    exp=(0.49999997, 0.16666546, 0.041667435, 0.008366272, 0.0013870696),
    log=(0.66666776, 0.39977568, 0.2987146),
    sin=(-0.16666655, 0.008332188, -0.000195181),
    cos=(0.041666646, -0.0013887311, 2.4432553e-05),
    erf=(
        0.12837917,
        -0.3761263,
        0.11283618,
        -0.026855124,
        0.005190726,
        -0.00080306514,
        7.919884e-05,
    ),
    log_erfc=(
        -1.8496056,
        -2.6389654,
        -0.84313035,
        -0.041461717,
        0.00983396,
        -0.0017888189,
        0.00017669954,
    ),
    erf_saturated=4.0,
)
