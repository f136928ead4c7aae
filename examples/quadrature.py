"""Adaptive quadrature: a loop that halves each interval until Simpson's rule can be trusted."""

import math

from skel import Again, farm, loop


def simpson(f, a, b):
    return (b - a) * (f(a) + 4 * f((a + b) / 2) + f(b)) / 6


def integrate(f, a, b, tolerance=1e-9):
    def refine(interval):
        left, right = interval
        middle = (left + right) / 2
        coarse = simpson(f, left, right)
        fine = simpson(f, left, middle) + simpson(f, middle, right)
        if abs(fine - coarse) > 15 * tolerance * (right - left) / (b - a):
            return Again((left, middle), (middle, right))
        return fine + (fine - coarse) / 15

    # The areas come in no fixed order, so they are summed exactly.
    return math.fsum(loop(farm(refine, ordered=False)).stream([(a, b)]))


if __name__ == "__main__":
    print(f"{integrate(lambda x: math.sin(1 / x) / x**2, 0.01, 1):.8f}")
    print(f"{math.cos(1) - math.cos(100):.8f} exactly")
