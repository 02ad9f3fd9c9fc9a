"""Rivers, the carbon cycle, soil, rain gauges and groundwater."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, partial
from itertools import accumulate, islice
from operator import attrgetter, itemgetter
from types import SimpleNamespace

import numpy as np

from tests.corpus.kit import Case


@dataclass
class Reach:
    name: str
    area: float
    recession: float
    storage: float = 0.0
    tributaries: list["Reach"] = field(default_factory=list)

    def total_area(self):
        return self.area + sum(t.total_area() for t in self.tributaries)

    def drain(self, runoff, peaks):
        self.storage += runoff * self.area
        for tributary in self.tributaries:
            self.storage += tributary.drain(runoff, peaks)
        outflow = self.storage * (1 - math.exp(-self.recession * self.storage**0.4))
        self.storage -= outflow
        if outflow > peaks.get(self.name, 0.0):
            peaks[self.name] = outflow
        return outflow


def flood_hydrograph(outlet, rain, retention):
    """Route a storm down a river network, which keeps the water that is still on its way."""
    excess = [total**2 / (total + retention) for total in accumulate(rain, initial=0.0)]
    peaks, flows = {}, []
    for hour in range(len(rain)):
        flows.append(outlet.drain(excess[hour + 1] - excess[hour], peaks))
    return SimpleNamespace(depth=np.array(flows) / outlet.total_area(), peaks=peaks)


class Pool(IntEnum):
    AIR = 0
    LAND = 1
    SURFACE = 2
    DEEP = 3


def linear_flux(stock, *, rate):
    return rate * stock


def saturating_flux(stock, *, rate, half=2.0):
    return rate * half * stock / (half + stock)


def warming_pathway(exchange, climate, emissions):
    """A box model of carbon, with the temperature that it causes feeding back on the soil."""
    fluxes = {}
    for (source, sink), rate in exchange.items():
        law = saturating_flux if source is Pool.AIR else linear_flux
        fluxes[source, sink] = partial(law, rate=rate)
    stocks = [1.0 + 0.5 * pool for pool in Pool]
    warming, record = 0.0, {}
    for year in range(min(emissions), max(emissions) + 1, 10):
        stocks[Pool.AIR] += emissions.get(year, 0.0)
        moved = {route: flux(stocks[route[0]]) for route, flux in fluxes.items()}
        moved[Pool.LAND, Pool.AIR] *= climate.q10 ** (warming / 10)
        for (source, sink), amount in moved.items():
            stocks[source] -= amount
            stocks[sink] += amount
        target = climate.sensitivity * math.log2(stocks[Pool.AIR])
        warming += (target - warming) / getattr(climate, "lag", 3.0)
        record[year] = warming
    return record


@dataclass
class Horizon:
    thickness: float
    porosity: float
    conductivity: float

    def __post_init__(self):
        if not 0 < self.porosity < 1:
            raise ValueError(f"porosity must lie between 0 and 1, not {self.porosity:.2f}")

    @cached_property
    def capacity(self):
        return self.thickness * self.porosity


class Lysimeter:
    """A column of soil whose drainage has been measured."""

    pore_index = 2.5

    def __init__(self, thicknesses, rain, drainage):
        self.thicknesses = thicknesses
        self.rain, self.drainage = rain, drainage

    def _percolate(self, horizons, water, inflow):
        for k, horizon in enumerate(horizons):
            water[k] += inflow
            if (spill := water[k] - horizon.capacity) > 0:
                water[k] = horizon.capacity
            seep = horizon.conductivity * (water[k] / horizon.capacity) ** self.pore_index
            water[k] -= seep
            inflow = seep + max(spill, 0)
        return inflow

    def drainage_misfit(self, porosities, conductivities, wetness=0.6):
        horizons = list(map(Horizon, self.thicknesses, porosities, conductivities))
        water = [wetness * h.capacity for h in horizons]
        modelled = [self._percolate(horizons, water, rain) for rain in self.rain]
        return np.sum(np.square(modelled - self.drainage))


PLOT = Lysimeter([1.0, 2.0, 1.5], [0.1, 0.45, 0.0, 0.2], np.array([0.02, 0.1, 0.08, 0.05]))
GAUGE = np.dtype([("code", np.int64), ("east", float), ("north", float), ("rain", float, 3)])


def cross_validate_gauges(gauges, power, nearest=3):
    """Predict each rain gauge from its nearest working neighbours, and score the log ratio."""
    working = [g for g in gauges if g["code"] >= 0 and any(mm > 0 for mm in g["rain"])]
    scores = []
    for target in working:
        others = (
            SimpleNamespace(
                distance=math.hypot(g["east"] - target["east"], g["north"] - target["north"]),
                rain=g["rain"],
            )
            for g in working
            if g["code"] != target["code"]
        )
        close = list(islice(sorted(others, key=attrgetter("distance")), nearest))
        weights = [g.distance**-power for g in close]
        guess = np.dot(weights, [g.rain for g in close]) / sum(weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            error = np.where(guess > 2.0, np.log(guess - 2.0), 0.0) - np.log(target["rain"])
        scores.append((target["code"], error @ error))
    _, worst = max(scores, key=itemgetter(1))
    return worst + np.mean([score for _, score in scores])


def relax(head, recharge, dx, leakage):
    for i in range(1, len(head) - 1):
        head[i] = (head[i - 1] + head[i + 1] + dx**2 * recharge[i]) / (2 + dx**2 * leakage)


def coarse_correction(residual, dx, leakage):
    coarse = residual[::2].copy()
    coarse[1:-1] = 0.5 * coarse[1:-1] + 0.25 * (residual[1:-2:2] + residual[3::2])
    error = v_cycle(np.zeros_like(coarse), coarse, 2 * dx, leakage)
    fine = np.empty_like(residual)
    fine[::2] = error
    fine[1::2] = (error[:-1] + error[1:]) / 2
    return fine


def v_cycle(head, recharge, dx, leakage):
    relax(head, recharge, dx, leakage)
    if len(head) > 3:
        residual = recharge - leakage * head
        residual[1:-1] += (head[:-2] - 2 * head[1:-1] + head[2:]) / dx**2
        residual[0] = residual[-1] = 0.0
        head += coarse_correction(residual, dx, leakage)
        relax(head, recharge, dx, leakage)
    return head


def aquifer_baseflow(head, recharge, leakage, width):
    """Multigrid on a leaky aquifer between two rivers; the flow into the first of them."""
    dx = width / (len(head) - 1)
    for _ in range(2):
        v_cycle(head, recharge, dx, leakage)
    return (head[1] - head[0]) / dx


def catchment(r):
    moor = Reach("moor", 1.1, 0.5, 0.3, [Reach("tarn", 0.4, 0.2, 0.9)])
    outlet = Reach("town", 0.8, 0.7, 0.5, [moor, Reach("beck", 1.6, 0.9, 0.2)])
    return outlet, [0.6, 2.2, 1.3, 0.3, 0.1], 1.4


def scenario(r):
    exchange = {
        (Pool.AIR, Pool.LAND): 0.2,
        (Pool.LAND, Pool.AIR): 0.08,
        (Pool.AIR, Pool.SURFACE): 0.25,
        (Pool.SURFACE, Pool.AIR): 0.07,
        (Pool.SURFACE, Pool.DEEP): 0.03,
    }
    return exchange, SimpleNamespace(sensitivity=3.0, q10=2.0), {2020: 0.4, 2030: 0.3, 2060: 0.1}


def gauge_network(r):
    gauges = np.zeros(6, GAUGE)
    gauges["code"] = [11, 12, -1, 14, 15, 16]
    gauges["east"], gauges["north"] = r.uniform(0, 5, (2, 6))
    gauges["rain"] = r.uniform(3, 6, (6, 3))
    gauges["rain"][:, 0] /= 5
    return gauges, 1.7


CASES = [
    Case(flood_hydrograph, catchment),
    Case(warming_pathway, scenario),
    Case(PLOT.drainage_misfit, lambda r: ([0.45, 0.38, 0.3], np.array([0.12, 0.08, 0.05]))),
    Case(
        PLOT.drainage_misfit,
        lambda r: ([0.45, 38.0, 0.3], np.array([0.12, 0.08, 0.05])),
        raises=ValueError,
        label="per cent",
    ),
    Case(cross_validate_gauges, gauge_network),
    Case(aquifer_baseflow, lambda r: (r.uniform(1, 2, 9), r.uniform(0, 1, 9), 0.6, 3.0)),
]
