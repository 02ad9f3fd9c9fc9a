"""Turbulence, fibre optics, holography and room acoustics with Fourier transforms."""

import numpy as np
from numpy.fft import fft, fftfreq, ifft

from tests.corpus.kit import Case


def vorticity_decay(w0, viscosity, steps=4, dt=0.05):
    """Pseudo-spectral 2-D Navier-Stokes with two-thirds dealiasing."""
    n = w0.shape[0]
    kx, ky = np.fft.fftfreq(n, 1 / n)[:, None], np.fft.rfftfreq(n, 1 / n)[None, :]
    k2 = kx**2 + ky**2
    keep = (np.abs(kx) < n / 3) & (ky < n / 3)
    inverse = np.divide(1, k2, out=np.zeros_like(k2), where=k2 > 0)
    w_hat = np.fft.rfft2(w0)
    for _ in range(steps):
        psi = w_hat * inverse
        u, v = np.fft.irfft2(1j * ky * psi), np.fft.irfft2(-1j * kx * psi)
        advection = u * np.fft.irfft2(1j * kx * w_hat) + v * np.fft.irfft2(1j * ky * w_hat)
        w_hat -= dt * keep * np.fft.rfft2(advection)
        w_hat *= np.exp(-viscosity * k2 * dt)
    return np.fft.irfft2(w_hat, s=w0.shape)


def fibre_link(pulse, beta2, gamma, length, loss=0.05, segments=6):
    """Split-step nonlinear Schroedinger propagation of a complex envelope."""
    omega = 2 * np.pi * fftfreq(pulse.size, d=0.5)
    dz = length / segments
    half_step = np.exp((0.5j * beta2 * omega**2 - loss / 2) * dz / 2)
    field = pulse
    for _ in range(segments):
        field = ifft(half_step * fft(field))
        field *= np.exp(1j * gamma * dz * np.abs(field) ** 2)
        field = ifft(half_step * fft(field))
    return field


def hologram_loss(phase, distance, target, wavelength=0.6, pitch=1.0):
    """Angular-spectrum propagation of a phase mask, compared with the wanted intensity."""
    n = len(phase)
    field = np.pad(np.exp(1j * phase), n // 2)
    f = np.fft.fftshift(fftfreq(2 * n, pitch))
    fx, fy = np.meshgrid(f, f)
    transfer = np.exp(2j * np.pi * distance * np.sqrt(wavelength**-2 - fx**2 - fy**2))
    spectrum = np.fft.fftshift(np.fft.fft2(field, norm="ortho"))
    image = np.fft.ifft2(np.fft.ifftshift(spectrum * transfer), norm="ortho")
    intensity = (image * image.conj()).real[n // 2 : -n // 2, n // 2 : -n // 2]
    return np.linalg.norm(intensity / intensity.sum() - target / target.sum(), "fro")


def stft_magnitude(x, size):
    frames = np.lib.stride_tricks.sliding_window_view(x, size)[:: size // 2]
    return np.abs(np.fft.rfft(frames * np.hanning(size), axis=-1))


def reverb_match(impulse, wet, dry, recording, sizes=(8, 16)):
    """Multi-resolution spectral distance between a synthetic reverb and a recording."""
    n = len(dry) + len(impulse) - 1
    tail = np.fft.irfft(np.fft.rfft(dry, n) * np.fft.rfft(impulse, n), n)
    mix = (1 - wet) * dry + wet * tail[: len(dry)]
    loss = 0
    for size in sizes:
        ours, theirs = stft_magnitude(mix, size), stft_magnitude(recording, size)
        loss += np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
        loss += np.mean(np.log((ours + 0.1) / (theirs + 0.1)) ** 2)
    return loss


def chirped(r):
    t = np.linspace(-4, 4, 16, endpoint=False)
    return np.exp(0.2j * t**2) / np.cosh(t), -0.8, 1.3, 1.5


CASES = [
    Case(vorticity_decay, lambda r: (r.normal(0, 2, (8, 8)), 0.05)),
    Case(fibre_link, chirped),
    Case(hologram_loss, lambda r: (r.normal(size=(4, 4)), 3.0, r.random((4, 4))), wrt=(0, 1)),
    Case(
        reverb_match,
        lambda r: (r.normal(size=8), 0.4, r.normal(size=32), r.normal(size=32)),
        wrt=(0, 1, 2),
    ),
]
