"""Drug doses, family trees of species, neurons, RNA and forests."""

import functools
import math
from collections import namedtuple
from dataclasses import dataclass, replace
from itertools import count, groupby, takewhile

import numpy as np

from tests.corpus.kit import Case

Kinetics = namedtuple("Kinetics", ["absorption", "clearance", "volume"], defaults=[10.0])


def trial_concentrations(typical, covariates, chart):
    """Plasma levels at each blood sample of a patient's chart, which is in no special order."""
    size = covariates["weight"] / 70
    patient = Kinetics(typical.absorption, typical.clearance * size**0.75, typical.volume * size)
    ka, ke = patient[0], patient.clearance / patient.volume
    gut = plasma = now = 0.0
    samples = []
    for event in sorted(chart, key=lambda entry: entry["hour"]):
        elapsed, now = event["hour"] - now, event["hour"]
        left, kept = math.exp(-ka * elapsed), math.exp(-ke * elapsed)
        gut, plasma = gut * left, plasma * kept + gut * ka / (ka - ke) * (kept - left)
        match event:
            case {"kind": "dose", "route": "iv", "mg": mg}:
                plasma += mg
            case {"kind": "dose", "mg": mg, **notes}:
                gut += mg * notes.get("absorbed", 0.9)
            case {"kind": "sample"}:
                samples.append((now, plasma / patient.volume))
            case _:
                raise ValueError(f"cannot read the entry at {now:.1f} h")
    hours, levels = zip(*samples, strict=True)
    return {"hours": np.array(hours), "levels": list(levels)}


class Clade:
    def __init__(self, branch, *children, name=None):
        self.branch, self.children, self.name = branch, list(children), name

    def __iter__(self):
        return iter(self.children)

    def __len__(self):
        return len(self.children)


def partial_likelihood(clade, alignment, frequencies, rate):
    """Sites by bases: the chance of what is seen below, given the base above the branch."""
    if len(clade) == 0:
        below = np.array(
            [[float(seen in (b, "-")) for b in "ACGT"] for seen in alignment[clade.name]]
        )
    else:
        below = functools.reduce(
            np.multiply, (partial_likelihood(c, alignment, frequencies, rate) for c in clade)
        )
    unchanged = math.exp(-rate * clade.branch / (1 - frequencies @ frequencies))
    return unchanged * below + (1 - unchanged) * (below @ frequencies)[:, None]


def phylogeny_log_likelihood(root, logits, rates, alignment):
    """Felsenstein's pruning, averaged over a few rates of evolution."""
    frequencies = np.exp(logits) / np.exp(logits).sum()
    by_rate = [partial_likelihood(root, alignment, frequencies, r) @ frequencies for r in rates]
    return np.log(np.mean(by_rate, axis=0)).sum()


def boltzmann(voltage, half, slope):
    return 1 / (1 + math.exp((half - voltage) / slope))


class Channel:
    def __init__(self, conductance, reversal):
        self.conductance, self.reversal = conductance, reversal

    def update(self, voltage, dt):
        pass

    def current(self, voltage):
        return self.conductance * (voltage - self.reversal)


class Gated(Channel):
    power = 1

    def __init__(self, *args, half, slope, tau, **kwargs):
        super().__init__(*args, **kwargs)
        self.half, self.slope, self.tau = half, slope, tau
        self._open = 0.1

    @property
    def open(self):
        return self._open

    @open.setter
    def open(self, fraction):
        assert 0 <= fraction <= 1, f"{type(self).__name__} is {fraction:.0%} open"
        self._open = fraction

    def update(self, voltage, dt):
        self.open += dt / self.tau * (boltzmann(voltage, self.half, self.slope) - self.open)

    def current(self, voltage):
        return self.open**self.power * super().current(voltage)


class Rectifier(Gated):
    power = 4


def current_clamp(channels, stimulus, voltage, dt=0.1):
    """The voltage trace of a patch of membrane, and the charge through its gated channels."""
    trace, charge = [], {name: 0 for name, c in channels.items() if isinstance(c, Gated)}
    for injected in stimulus:
        currents = {name: channel.current(voltage) for name, channel in channels.items()}
        voltage += dt * (injected - sum(currents.values()))
        for name, channel in channels.items():
            channel.update(voltage, dt)
            if name in charge:
                charge[name] += dt * currents[name]
        trace += [voltage]
    return np.array(trace), charge


def memoised(function):
    table = {}

    @functools.wraps(function)
    def lookup(*key):
        if key not in table:
            table[key] = function(*key)
        return table[key]

    return lookup


def folding_free_energy(pair_energy, stacking, kt, sequence):
    """The ensemble free energy of an RNA strand, over all its nested pairings."""

    @memoised
    def closed(i, j):
        bases = tuple(sorted((sequence[i], sequence[j])))
        if j - i < 3 or bases not in pair_energy:
            return 0.0
        inside = anything(i + 1, j - 1) + closed(i + 1, j - 1) * math.expm1(-stacking / kt)
        return math.exp(-pair_energy[bases] / kt) * inside

    @memoised
    def anything(i, j):
        if j <= i:
            return 1.0
        return anything(i, j - 1) + sum(anything(i, k - 1) * closed(k, j) for k in range(i, j))

    return -kt * math.log(anything(0, len(sequence) - 1))


@dataclass(frozen=True, slots=True, kw_only=True)
class Cohort:
    species: str
    stems: float
    girth: float = 0.1

    @property
    def basal_area(self):
        return self.stems * self.girth**2 / (4 * math.pi)


def grow_stand(planted, traits, thinning, horizon=20):
    """Taller cohorts shade the rest; large ones set seed, and sparse ones die out."""
    stand = planted[:]
    for year in takewhile(lambda y: y < horizon, count(0, 5)):
        stand.sort(key=lambda c: c.girth, reverse=True)
        shade, grown = 0.0, []
        for cohort in stand:
            vigour, tolerance = traits[cohort.species]
            light = math.exp(-shade / tolerance)
            shade += cohort.basal_area
            stems = cohort.stems * (0.5 + 0.45 * light) * (1 - thinning.get(year, 0))
            grown.append(replace(cohort, stems=stems, girth=cohort.girth + vigour * light))
            if cohort.girth > 1.4:
                grown.append(Cohort(species=cohort.species, stems=2 * cohort.basal_area))
        stand = list(filter(lambda c: c.stems > 0.5, grown))
    by_species = groupby(sorted(stand, key=lambda c: c.species), key=lambda c: c.species)
    return {species: sum(c.basal_area for c in cohorts) for species, cohorts in by_species}


def ward_round(r):
    chart = [
        {"kind": "sample", "hour": 2.0},
        {"kind": "dose", "hour": 0.5, "route": "oral", "mg": 10.0},
        {"kind": "sample", "hour": 9.0},
        {"kind": "dose", "hour": 4.0, "route": "iv", "mg": 4.0},
        {"kind": "dose", "hour": 6.5, "mg": 10.0, "absorbed": 0.6},
    ]
    return Kinetics(1.1, 2.3), {"weight": 82.0, "age": 54, "smoker": False}, chart


def finches(r):
    ground = Clade(0.15, Clade(0.1, name="fortis"), Clade(0.2, name="scandens"))
    root = Clade(0.05, ground, Clade(0.4, name="olivacea"), Clade(0.3, name="parvulus"))
    alignment = {"fortis": "ACGTA", "scandens": "ACGCA", "olivacea": "GC-TT", "parvulus": "ATGTT"}
    return root, r.normal(0, 0.4, 4), (0.4, 1.6), alignment


def membrane(r):
    channels = {
        "leak": Channel(0.3, -54.0),
        "calcium": Gated(1.1, 80.0, half=-30.0, slope=9.0, tau=0.5),
        "potassium": Rectifier(8.0, reversal=-77.0, half=-45.0, slope=12.0, tau=2.0),
    }
    return channels, r.uniform(5, 15, 8), -60.0


def hairpin(r):
    return {("C", "G"): -1.5, ("A", "U"): -0.9, ("G", "U"): -0.4}, -0.7, 0.62, "GCAUAGUGC"


def plantation(r):
    rows = [("larch", 6.0, 1.2), ("beech", 9.0, 0.45), ("larch", 0.9, 0.3)]
    planted = [Cohort(species=name, stems=stems, girth=girth) for name, stems, girth in rows]
    return planted, {"larch": (0.33, 0.8), "beech": (0.21, 2.5)}, {10: 0.25}


CASES = [
    Case(trial_concentrations, ward_round),
    Case(phylogeny_log_likelihood, finches),
    Case(current_clamp, membrane),
    Case(folding_free_energy, hairpin),
    Case(grow_stand, plantation),
]
