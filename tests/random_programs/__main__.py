"""Runs numbered random programs, or shows a failing one reduced."""

import argparse
import faulthandler
import gc
import os
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace

from .checks import EVERY_CHECK, first_failure, report, variants
from .dual import Discard
from .generate import generate
from .objects.generate import generate as generate_objects
from .reduce import reduce
from .threads import in_threads
from .whole_arrays.generate import generate as generate_whole_arrays


def run(programs, variants):
    tally, symptoms, bad = Counter(), Counter(), False
    for program in programs:
        try:
            failure = first_failure(program, variants(program))
        except Discard:
            tally["discarded"] += 1
            continue
        tally["passed" if not failure else "refused" if failure.refused else "failed"] += 1
        if failure:
            bad |= not (failure.refused and program.objects)
            symptoms[failure.symptom] += 1
            print(f"seed {program.seed}: {failure.variant}: {failure.symptom}", flush=True)
    for symptom, count in symptoms.most_common():
        print(f"{count:6} {symptom}")
    kinds = ("passed", "failed", "refused", "discarded")
    print(", ".join(f"{tally[kind]} {kind}" for kind in kinds))
    return bad


def show(program, variants):
    seed = program.seed
    try:
        failure = first_failure(program, variants(program))
    except Discard as reason:
        print(f"seed {seed} is discarded: {reason}\n\n{program}")
        return False
    print(report(*reduce(program, failure)) if failure else f"seed {seed} passes\n\n{program}")
    return bool(failure)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.random_programs", description=__doc__)
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many seeds to run")
    parser.add_argument("--jit", action="store_true", help="also run the derivatives compiled")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one program, reduced")
    families = parser.add_mutually_exclusive_group()
    families.add_argument("--arrays", action="store_true", help="the whole-array family")
    families.add_argument("--objects", action="store_true", help="lists, records and closures")
    parser.add_argument("--without", metavar="REGEX", help="skip programs whose source matches")
    parser.add_argument("--checks", metavar="REGEX", default="", help="only the checks so named")
    parser.add_argument("--checkpoints", action="store_true", help="mark most of the loops")
    parser.add_argument(
        "--in-turns", action="store_true", help="give each program one optimised check, not all"
    )
    options = parser.parse_args()
    checks = [c for c in (*EVERY_CHECK, in_threads) if re.search(options.checks, c.__name__)]
    family = generate_whole_arrays if options.arrays else generate
    family = generate_objects if options.objects else family

    def tried(program):
        chosen = variants(program, options.jit, checks)
        if options.in_turns:
            chosen = [each for each in chosen if each.optimize and each.jit == options.jit]
            chosen = [chosen[program.seed % len(chosen)]]
        return [replace(each, checkpointed=options.checkpoints) for each in chosen]

    faulthandler.enable()
    gc.set_threshold(100_000)  # compiling makes many objects and few cycles
    # Thousands of throwaway programs would push everything else out of the real cache.
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("ENZPY_CACHE_DIR", cache)
        if options.show is not None:
            return show(family(options.show), tried)
        programs = map(family, range(options.start, options.start + options.count))
        if options.without:
            programs = (p for p in programs if not re.search(options.without, p.source))
        return run(programs, tried)


if __name__ == "__main__":
    sys.exit(int(main()))
