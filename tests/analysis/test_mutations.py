"""A quick share of the mutants. `python tests/analysis/mutants.py SEED 1 --show` shows one that fails."""

from collections import Counter

import pytest
from mutants import examine

SHARE = 50


@pytest.mark.parametrize("first", range(0, 4 * SHARE, SHARE))
def test_mutants_crash_nothing_and_break_no_fix(first):
    tally = Counter()
    for seed in range(first, first + SHARE):
        try:
            tally.update(examine(seed))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert tally["compile"] > SHARE / 2
    assert tally["have findings"] > SHARE / 4
    assert tally["are fixed"] > SHARE / 10
