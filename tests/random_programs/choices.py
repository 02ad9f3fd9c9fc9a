"""The generator's only source of randomness, and the weighted menus that it picks from."""

import random


class Choices:
    """Built on `random()` alone, whose stream Python promises to keep from version to version."""

    def __init__(self, seed):
        self._random = random.Random(seed).random

    def chance(self, probability):
        return self._random() < probability

    def integer(self, low, high):
        """Both ends are included."""
        return low + int(self._random() * (high - low + 1))

    def real(self, low, high):
        return low + self._random() * (high - low)

    def pick(self, options):
        return options[self.integer(0, len(options) - 1)]

    def one_of(self, *options):
        return self.pick(options)

    def recent(self, options):
        """Favours the last options, so that what a program has just computed gets used."""
        return options[int(self._random() ** 0.5 * len(options))]

    def weighted(self, options):
        """One of these (weight, option) pairs' options."""
        point = self.real(0, sum(weight for weight, _ in options))
        for weight, option in options[:-1]:
            point -= weight
            if point < 0:
                return option
        return options[-1][1]

    def shuffled(self, options):
        return sorted(options, key=lambda _: self._random())


class Menu:
    """Weighted ways to produce one kind of thing. `@menu.add(weight)` registers one."""

    def __init__(self):
        self._forms = []

    def add(self, weight, when=None):
        """`when(scope)` says whether the form can be used there."""

        def register(form):
            self._forms.append((weight, when, form))
            return form

        return register

    def __call__(self, scope, *arguments):
        usable = [(w, form) for w, when, form in self._forms if when is None or when(scope)]
        return scope.choose.weighted(usable)(scope, *arguments)
