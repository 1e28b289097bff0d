"""A quick share of the mutants. `python tests/analysis/mutants.py SEED 1 --show` shows one that fails."""

from collections import Counter

import pytest
from mutants import examine

from looplint.errors import InternalError
from looplint.findings import Edit, Fix, Span
from looplint.fixes.editor import Editor

SHARE = 40


@pytest.mark.parametrize("first", range(0, 2 * SHARE, SHARE))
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


def unclosed(editor, message):
    return Fix(message, False, (Edit(Span(1, 1, 1, 1), "("),))


def crashing(editor, message):
    raise KeyError(message)


@pytest.mark.parametrize(("fault", "cause"), [(unclosed, "does not parse"), (crashing, "KeyError")])
def test_the_driver_notices_a_faulty_fix(monkeypatch, fault, cause):
    monkeypatch.setattr(Editor, "unsafe", fault)
    with pytest.raises((AssertionError, InternalError), match=cause):
        for seed in range(SHARE):
            examine(seed)
