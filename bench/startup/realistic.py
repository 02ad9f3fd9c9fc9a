"""A realistic function of 30 lines: a damped chain of springs that bounces off a floor."""

import math

import numpy as np


def model(stiffness: np.ndarray) -> float:
    n = len(stiffness) + 1
    dt = 0.01
    height = np.zeros(n)
    velocity = np.zeros(n)
    force = np.empty(n)
    for i in range(n):
        height[i] = 0.1 * math.sin(math.pi * i / n)
    effort = 0.0
    for step in range(50):
        for i in range(n):
            force[i] = -9.81 - 0.2 * velocity[i] * abs(velocity[i])
        for i in range(n - 1):
            stretch = height[i + 1] - height[i]
            tension = 40.0 * stiffness[i] * (stretch + 0.5 * stretch**3)
            force[i] += tension
            force[i + 1] -= tension
        force[0] += 5.0 * math.cos(6.0 * step * dt)
        for i in range(n):
            velocity[i] += dt * force[i]
            height[i] += dt * velocity[i]
            if height[i] < -0.2:
                height[i] = -0.4 - height[i]
                velocity[i] *= -0.8
        effort += dt * math.sqrt(1.0 + velocity[n - 1] ** 2)
    misfit = 0.0
    for i in range(n):
        misfit += (height[i] - 0.05 * math.exp(-i / n)) ** 2
    misfit /= n
    return misfit + 0.1 * effort
