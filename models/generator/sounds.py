"""Gunshots and mechanical noises, synthesised from seeded noise."""

import io
import wave
from collections.abc import Iterator

import numpy as np

from .mesh import Array

RATE = 22050


def clock(seconds: float) -> Array:
    return np.arange(int(seconds * RATE), dtype=float) / RATE


def hiss(low: float, high: float, decay: float) -> Array:
    """Noise between two frequencies, dying away."""
    time = clock(decay * 6)
    spectrum = np.fft.rfft(np.random.RandomState(int(low + high)).standard_normal(len(time)))
    frequency = np.fft.rfftfreq(len(time), 1 / RATE)
    noise = np.fft.irfft(spectrum * frequency / (frequency + low) / (1 + (frequency / high) ** 2), len(time))
    return np.array(noise / np.abs(noise).max() * np.exp(-time / decay))


def thump(pitch: float, decay: float) -> Array:
    """A tone that falls as it fades."""
    time = clock(decay * 6)
    phase = 2 * np.pi * pitch * (time + decay * (1 - np.exp(-time / decay)))
    return np.array(np.sin(phase) * np.exp(-time / decay))


def click(pitch: float) -> Array:
    return mix((0, 1, hiss(pitch, pitch * 3, 0.008)), (0, 0.3, thump(pitch, 0.012)))


def mix(*layers: tuple[float, float, Array]) -> Array:
    """Adds up (start in seconds, gain, samples)."""
    total = np.zeros(max(int(start * RATE) + len(samples) for start, _, samples in layers))
    for start, gain, samples in layers:
        total[int(start * RATE) :][: len(samples)] += gain * samples
    return total


def blast(crack: float, pitch: float, tail: float) -> Array:
    return mix((0, 2, hiss(400, crack, 0.02)), (0, 1.2, thump(pitch, 0.04)), (0.005, 0.7, hiss(60, 700, tail)))


def encode(samples: Array) -> bytes:
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.round(np.tanh(samples) * 30000).astype("<i2").tobytes())
    return data.getvalue()


def files() -> Iterator[tuple[str, bytes]]:
    slide = hiss(900, 2500, 0.04)
    sounds = {
        "shot": blast(4000, 70, 0.1),
        "shot_sharp": blast(8000, 90, 0.13),
        "shot_suppressed": mix((0, 0.8, hiss(200, 1300, 0.028)), (0, 0.5, thump(110, 0.02))),
        "action_light": mix((0, 0.6, click(1500)), (0.035, 0.5, click(1100))),
        "action_heavy": mix((0, 1, thump(45, 0.07)), (0.02, 0.6, click(700)), (0.09, 0.6, click(520))),
        "reload": mix(
            (0, 0.8, click(900)), (0.05, 0.3, slide), (0.62, 0.3, slide), (0.74, 1.3, click(480)), (1, 1, click(760))
        ),
        "switch": click(1900),
    }
    for name, samples in sounds.items():
        yield f"sounds/{name}.wav", encode(samples)
