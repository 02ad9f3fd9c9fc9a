"""Qubits, optical coatings, electrical networks and antennas: complex arithmetic."""

import cmath
from collections import namedtuple
from functools import reduce

import numpy as np

from tests.corpus.kit import Case

PAULI = {
    "I": np.eye(2, dtype=complex),
    "X": np.array([[0, 1], [1, 0]], dtype=complex),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.array([[1, 0], [0, -1]], dtype=complex),
}


class Register:
    """State vector with one axis per qubit."""

    def __init__(self, n):
        self.n = n
        self.psi = np.zeros((2,) * n, dtype=np.complex128)
        self.psi[(0,) * n] = 1

    def rotate(self, axis, angle, qubit):
        gate = np.cos(angle / 2) * PAULI["I"] - 1j * np.sin(angle / 2) * PAULI[axis]
        self.psi = np.moveaxis(np.tensordot(gate, self.psi, axes=(1, qubit)), 0, qubit)
        return self

    def cz(self, a, b):
        self.psi[tuple(1 if q in (a, b) else slice(None) for q in range(self.n))] *= -1

    def expectation(self, word):
        vector = self.psi.reshape(-1)
        return np.vdot(vector, reduce(np.kron, [PAULI[p] for p in word]) @ vector).real


def vqe_energy(angles, hamiltonian):
    register = Register(angles.shape[1])
    for layer in angles:
        for qubit, (theta, phi) in enumerate(layer):
            register.rotate("Y", theta, qubit).rotate("Z", phi, qubit)
        for qubit in range(register.n - 1):
            register.cz(qubit, qubit + 1)
    return sum(weight * register.expectation(word) for word, weight in hamiltonian.items())


Layer = namedtuple("Layer", "index thickness")


def reflectance(stack, substrate, angle, wavelengths, polarisation="s"):
    """Thin-film reflectance by characteristic matrices; lengths are in microns."""
    sine = cmath.sin(angle)

    def admittance(n):
        cosine = cmath.sqrt(1 - (sine / n) ** 2)
        return (n * cosine if polarisation == "s" else n / cosine), cosine

    spectrum = []
    for wavelength in wavelengths:
        e, h = 1, admittance(substrate)[0]
        for layer in reversed(stack):
            y, cosine = admittance(layer.index)
            delta = 2 * cmath.pi * layer.index * layer.thickness * cosine / wavelength
            c, s = cmath.cos(delta), cmath.sin(delta)
            e, h = c * e + 1j * s * h / y, 1j * y * s * e + c * h
        air, _ = admittance(1.0)
        spectrum.append(abs((air * e - h) / (air * e + h)) ** 2)
    return spectrum


ELECTRODE = ("parallel", "Q1", ("series", "R1", "W1"))
RANDLES = ("series", "L0", "R0", ELECTRODE, ("parallel", "R2", "C2"))


def impedance(node, values, s):
    if isinstance(node, str):
        value = values[node]
        if node.startswith("R"):
            return value + 0 * s
        if node[0] == "L":
            return s * value
        if node[0] == "Q":
            return 1 / (value[0] * s ** value[1])
        return 1 / (s * value) if node[0] == "C" else value / np.sqrt(s)
    kind, *children = node
    parts = [impedance(child, values, s) for child in children]
    return sum(parts) if kind == "series" else 1 / sum(1 / z for z in parts)


def battery_spectrum_misfit(values, frequency, measured, circuit=RANDLES):
    """Bode-plot misfit of an equivalent circuit given as a nested description."""
    model = impedance(circuit, values, 2j * np.pi * frequency)
    gain = np.log(np.abs(model) / np.abs(measured))
    phase = np.angle(model * measured.conj())
    return gain @ gain + phase @ phase


def sidelobe_level(excitation, spacing, steer_deg, taper=None, sharpness=4):
    """Soft maximum of a linear array's power outside the main beam, in decibels."""
    if taper is not None:
        excitation = excitation * taper(np.linspace(-1, 1, len(excitation)))
    x = np.concatenate([[0], np.cumsum(spacing)])

    def power(degrees):
        field = np.exp(2j * np.pi * x * np.sin(np.radians(degrees))) @ excitation
        return field.real**2 + field.imag**2

    outside = [d for d in range(-90, 91, 10) if abs(d - steer_deg) > 18]
    lobes = sum(p**sharpness for p in map(power, outside)) ** (1 / sharpness)
    return 10 * np.log10(lobes / power(steer_deg))


def coating(r):
    stack = [Layer(1.38, 0.1), Layer(2.1 - 0.02j, 0.13), Layer(1.63, 0.08)]
    return stack, 1.52, 0.4, [0.45, 0.55, 0.65], "p"


def cell(r):
    values = {"L0": 0.01, "R0": 0.3, "Q1": (0.4, 0.8), "R1": 0.9, "W1": 0.5, "R2": 0.4, "C2": 0.2}
    return values, np.logspace(-1, 1, 7), r.uniform(0.5, 2, 7) - 1j * r.uniform(0.1, 0.6, 7)


def antenna(r):
    excitation = np.exp(1j * r.normal(0, 0.3, 6))
    return excitation, r.uniform(0.4, 0.6, 5), 5.0, lambda u: 1 - 0.6 * u**2


CASES = [
    Case(
        vqe_energy,
        lambda r: (r.normal(size=(2, 3, 2)), {"ZZI": -1.0, "IZZ": -0.8, "XII": 0.5, "YIY": 0.3}),
    ),
    Case(reflectance, coating, wrt=(0, 1, 2)),
    Case(battery_spectrum_misfit, cell, wrt=(0, 2)),
    Case(sidelobe_level, antenna),
]
