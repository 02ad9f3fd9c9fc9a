"""Reaction networks, equations of state, force fields and titration."""

# ruff: noqa: B023, B905, C420  (the programs stay as people write them)

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tests.corpus.kit import Case

R = 8.314462618
KW = 1e-14


@dataclass(frozen=True)
class Reaction:
    reactants: dict
    products: dict
    prefactor: float
    activation: float  # kJ/mol
    heat: float = 0.0

    def rate(self, conc, temperature):
        k = self.prefactor * math.exp(-1e3 * self.activation / R * (1 / temperature - 1 / 300))
        return k * math.prod(conc[name] ** order for name, order in self.reactants.items())


def batch_reactor(reactions, initial, temperature, steps=15, dt=0.05):
    """Concentrations and temperature after an adiabatic batch."""
    conc = dict(initial)
    for reaction in reactions:
        for name in reaction.products:
            conc.setdefault(name, 0.0)
    for _ in range(steps):
        change = {name: 0.0 for name in conc}
        rates = [reaction.rate(conc, temperature) for reaction in reactions]
        for reaction, rate in zip(reactions, rates):
            for side, sign in ((reaction.reactants, -1), (reaction.products, +1)):
                for name, count in side.items():
                    change[name] += sign * count * rate
            temperature += dt * reaction.heat * rate
        conc = {name: c + dt * change[name] for name, c in conc.items()}
    return conc, temperature


@dataclass
class Component:
    name: str
    tc: float  # K
    pc: float  # bar
    acentric: float

    @property
    def b(self):
        return 0.0778 * R * self.tc / (1e5 * self.pc)

    def a(self, T):
        kappa = 0.37464 + 1.54226 * self.acentric - 0.26992 * self.acentric**2
        alpha = (1 + kappa * (1 - (T / self.tc) ** 0.5)) ** 2
        return 0.45724 * alpha * (R * self.tc) ** 2 / (1e5 * self.pc)


def horner(coefficients, x):
    return coefficients[0] + x * horner(coefficients[1:], x) if coefficients else 0.0


def log_fugacity(fluids, x, T, bar, kij, phase="vapour"):
    """Peng-Robinson fugacity coefficients of a mixture, by component name."""
    scale = 1e5 * bar / (R * T)
    cross = [
        [math.sqrt(f.a(T) * g.a(T)) * (1 - kij.get((f.name, g.name), 0.0)) for g in fluids]
        for f in fluids
    ]
    partial = [sum(xj * aij for xj, aij in zip(x, row)) for row in cross]
    a = sum(xi * ai for xi, ai in zip(x, partial))
    b = sum(xi * f.b for xi, f in zip(x, fluids))
    A, B = a * scale / (R * T), b * scale
    cubic = [B**3 + B**2 - A * B, A - 3 * B**2 - 2 * B, B - 1, 1.0]
    slope = [n * c for n, c in enumerate(cubic)][1:]
    Z = {"vapour": 1.0, "liquid": 1.1 * B}[phase]
    for _ in range(12):
        Z -= horner(cubic, Z) / horner(slope, Z)
    span = A / (8**0.5 * B) * math.log((Z + (1 + 2**0.5) * B) / (Z + (1 - 2**0.5) * B))
    return {
        f.name: f.b / b * (Z - 1) - math.log(Z - B) - span * (2 * ai / a - f.b / b)
        for f, ai in zip(fluids, partial)
    }


class Term(ABC):
    def __init__(self, atoms, k, rest):
        self.atoms, self.k, self.rest = atoms, k, rest

    @abstractmethod
    def measure(self, *points): ...

    def energy(self, xyz):
        return self.k * (self.measure(*(xyz[i] for i in self.atoms)) - self.rest) ** 2 / 2


class Bond(Term):
    def measure(self, p, q):
        return np.sqrt(np.sum((p - q) ** 2))


class Angle(Term):
    def __init__(self, atoms, k, degrees):
        super().__init__(atoms, k, math.radians(degrees))

    @staticmethod
    def unit(v):
        return v / np.sqrt(v @ v)

    def measure(self, p, centre, q):
        return np.arccos(self.unit(p - centre) @ self.unit(q - centre))


def molecule_energy(xyz, terms, charges=None):
    energy = sum(term.energy(xyz) for term in terms)
    if charges is not None:
        bonded = {tuple(sorted(t.atoms)) for t in terms if isinstance(t, Bond)}
        for i, j in combinations(range(len(xyz)), 2):
            if (i, j) not in bonded:
                energy += charges[i] * charges[j] / math.dist(xyz[i], xyz[j])
    return energy


def find_root(f, lo, hi, **options):
    """Bisection to get close, then the secant method."""
    for _ in range(options.get("bisections", 10)):
        mid = (lo + hi) / 2
        lo, hi = (lo, mid) if f(lo) * f(mid) <= 0 else (mid, hi)
    while abs(hi - lo) > options.get("xtol", 1e-11):
        lo, hi = hi, hi - f(hi) * (hi - lo) / (f(hi) - f(lo))
    return hi


def titration_curve(pkas, acid_total, base_added):
    """pH of a polyprotic acid after each addition of strong base."""

    def imbalance(ph, sodium):
        h = 10**-ph
        forms = [1.0]
        for pka in pkas:
            forms.append(forms[-1] * 10 ** (ph - pka))
        charge = sum(n * form for n, form in enumerate(forms)) / sum(forms)
        return sodium + h - KW / h - acid_total * charge

    return np.array([find_root(lambda ph: imbalance(ph, c), 0, 14, xtol=1e-10) for c in base_added])


def network(r):
    reactions = [
        Reaction({"A": 2}, {"B": 1}, 0.8, 20.0, heat=12.0),
        Reaction({"A": 1, "B": 1}, {"C": 1}, 1.5, 35.0, heat=5.0),
        Reaction({"C": 1}, {"A": 1, "B": 1}, 0.3, 42.0, heat=-5.0),
    ]
    return reactions, {"A": 1.5, "B": 0.1}, 310.0


def natural_gas(r):
    fluids = [Component("CH4", 190.6, 46.0, 0.011), Component("CO2", 304.1, 73.8, 0.225)]
    return fluids, [0.7, 0.3], 290.0, 40.0, {("CH4", "CO2"): 0.1, ("CO2", "CH4"): 0.1}


def peroxide(r):
    bonds = [Bond((0, 1), 5.0, 0.97), Bond((1, 2), 3.0, 1.47), Bond((2, 3), 5.0, 0.97)]
    angles = [Angle((0, 1, 2), 0.9, 100), Angle((1, 2, 3), 0.9, 100)]
    return r.normal(size=(4, 3)), bonds + angles, [0.4, -0.4, -0.4, 0.4]


CASES = [
    Case(batch_reactor, network),
    Case(log_fugacity, natural_gas),
    Case(molecule_energy, peroxide),
    Case(titration_curve, lambda r: ([2.15, 7.2, 12.3], 0.1, [0.04, 0.13, 0.17])),
]
