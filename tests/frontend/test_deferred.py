"""The dataclasses that are finished with their first instance."""

from dataclasses import FrozenInstanceError, field, replace

import pytest

from looplint.deferred import dataclass


def test_the_first_instance_is_like_any_other():
    @dataclass(frozen=True)
    class Point:
        x: int
        tags: tuple = field(default_factory=tuple)

    first = Point(1)
    assert {first} == {Point(x=1, tags=())} != {replace(first, x=2)}
    assert Point.__match_args__ == ("x", "tags")
    with pytest.raises(FrozenInstanceError):
        first.x = 2


@pytest.mark.parametrize("slots", [False, True])
def test_a_subclass_may_be_used_before_its_base(slots):
    @dataclass
    class Base:
        x: int

    @dataclass(slots=slots)
    class Derived(Base):
        y: int = 2

    assert (Derived(1).x, Derived(1).y, Base(3).x) == (1, 2, 3)
