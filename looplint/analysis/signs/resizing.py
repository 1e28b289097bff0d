"""The sign of a collection that changes size while it is iterated: one name, in a header and in a change."""

import re
from functools import lru_cache

from looplint.analysis.signs.excerpt import Excerpt, once
from looplint.analysis.signs.loop_text import (
    CALLED,
    WORD,
    any_of,
    clauses_of,
    definitions,
    is_followed,
)
from looplint.libraries import iteration
from looplint.source.outline import Entry

_COPY = re.compile(
    r"(?:enumerate\()?(?:(?:list|tuple|sorted|set|frozenset)\(|\[|range\((?!.*len\()|[\w.]++\[:\]\)?:$)"
)
_VIEW = re.compile(rf"\.{any_of(iteration.VIEWS)}\(\)|\.get\(")
_LAST_PART = re.compile(r"\b(\w+)(?![\w.]|\((?!\)))")
_WRAPPERS = any_of(
    iteration.last_parts(frozenset(iteration.LAZY_WRAPPERS)) | {"reversed", "range", "len", "vars"}
)
# What any other function makes of its arguments is a new collection, for all that can be told.
_OTHER_CALL = re.compile(rf"\b(?!{_WRAPPERS}\()\w++\([^()]+\)")
_ASSIGNMENT = re.compile(r"\n[ \t\f]*+(\w++)(?::[^=\n]+)? = ([^#\n]+)")
_LIVE_VALUE = re.compile(
    rf"\(.* for |[\w.]*\b{any_of(iteration.last_parts(frozenset(iteration.LAZY_WRAPPERS)))}\("
    r"|[\w.]+(?:\[.*\]|\(\)|\.get\(.*\))?(?: or .*)? *$"
)
_HANDED_OUT = re.compile(
    rf"return (?:iter\()?\w+\.(\w+)(?:\.{any_of(iteration.VIEWS)}\(\))?\)?$", re.MULTILINE
)
_SHRINKS = re.compile(rf"\.{any_of(iteration.SHRINKING_METHODS | {'appendleft'})}\(")
_GROWS = re.compile(rf"\.(?:{any_of(iteration.GROWING_METHODS)}|update)\(| [-|]= ")
_WALKED = re.compile(r"(?:for .+ in|yield from) (?:\w+\()?self\.(\w+)")
_RESPELLED = re.compile(rf"self\.\w+\(.*(?:\.{any_of(iteration.RESPELLING_METHODS)}\(|f[\"']|\+)")
_DELETES = re.compile(r"del (.+)")
_STORE = re.compile(r"\b(\w++)\[(.+)\] = ")
_TARGET = re.compile(r"^[^(=]*= (?=[\[{])")
_ARGUMENT_END = re.compile(r"\s*[,)]")
_BRACKETS = re.compile(r"\[[^][]*\]")
_LIBRARY_REMOVALS = {
    **{attribute: method for method, attribute in iteration.SHRUNK_ATTRIBUTES.items()},
    "__dict__": "delattr",
}
_REMOVALS = iteration.SHRINKING_METHODS | {"appendleft", *_LIBRARY_REMOVALS.values()}
_REMOVING_WORDS = ("del", "appendleft", *iteration.SHRINKING_METHODS)


def may_resize(code: Excerpt) -> bool:
    for loop in code.loops if _may_change_a_size(code) else ():
        for target, iterable in clauses_of(loop) if loop.kind != "while" else ():
            iterable = iterable.partition(" if ")[0].partition(" for ")[0].strip()
            body = _without(iterable, loop.body) if loop.kind == "comprehension" else loop.body
            is_active = "(" in body or "[" in body or "-=" in body or "|=" in body
            if is_active and not _COPY.match(iterable) and _is_resized(code, target, iterable, body):
                return True
    return False


def _without(iterable: str, statement: str) -> str:
    """What a comprehension does before its first pass and after its last."""
    return _TARGET.sub("", statement).replace(f"in {iterable}", "")


def _may_change_a_size(code: Excerpt) -> bool:
    """A quick look: most loops change nothing, or only fill a collection that they make."""
    called = code.file.names_called(code.entry)
    if not _REMOVALS.isdisjoint(called) or _shrinkers(code) or _respelling_helpers(code):
        return True
    if code.text.count("def ") > 1:
        return True
    bodies = [loop.body for loop in code.loops]
    if any(sign in body for body in bodies for sign in ("del ", "-=", "|=")):
        return True
    filled = {name for body in bodies for name in _subjects(_GROWS, body)}
    filled.update(name for body in bodies if "] = " in body for name, _ in _STORE.findall(body))
    headers = " ".join(loop.header for loop in code.loops)
    return any(name in headers or not _is_only_filled(name, code.text) for name in filled)


def _is_only_filled(name: str, text: str) -> bool:
    """It starts empty, and no other name is given to it or to a view of it."""
    is_new = any(f" {name} = {empty}" in text for empty in ("[]", "{}", "set()", "dict()"))
    return is_new and not any(name in value for _, value in _assignments(text))


def _is_another_local(name: str, iterable: str, text: str) -> bool:
    """The loop runs over an attribute or a key of that name, and the function makes its own collection."""
    is_part = f".{name}" in iterable or f"{name}']" in iterable or f'{name}"]' in iterable
    return is_part and text.count(f".{name}") <= iterable.count(f".{name}") and _is_only_filled(name, text)


def _is_resized(code: Excerpt, target: str, iterable: str, body: str) -> bool:
    names = _names_for(code, iterable)
    if any(_LIBRARY_REMOVALS[name] in body for name in names & _LIBRARY_REMOVALS.keys()):
        return True
    present = {name for name in names if name in body and not _is_another_local(name, iterable, code.text)}
    if present and (
        present & (_shrunk(body) | _subjects(_GROWS, body)) or _may_add_key(present, target, body)
    ):
        return True
    keyed = [f"self.{name}[" for name in names]
    if any(key in each and "] = " in each for each in _respelling_helpers(code) for key in keyed):
        return True
    helpers = _shrinkers(code)
    if any(not names.isdisjoint(_shrunk(each)) for each in helpers):
        return True
    # Under another name, as the parameter of a helper that is given it.
    return any(is_followed(name, _ARGUMENT_END, body) for name in present if helpers) and any(
        name in WORD.findall(_signatures(each))
        for each in helpers
        for name in _shrunk(each) - ({"self"} - present)
    )


def _signatures(functions: str) -> str:
    return " ".join(each.partition(":\n")[0] for each in functions.split("def ")[1:])


def _names_for(code: Excerpt, iterable: str) -> set[str]:
    """The last names in an iterable, with those that an assignment or an accessor ties to them."""
    names = _last_names(iterable)
    for alias, value in reversed(_assignments(code.text)):
        if alias in names and _LIVE_VALUE.match(value):
            names |= _last_names(value)
        elif value.rstrip().rpartition(".")[2] in names:
            names.add(alias)
    asked = [*names, *CALLED.findall(iterable), *(["__iter__"] if "(" not in iterable else [])]
    for name in code.file.catalogue.defined_names.intersection(asked):
        names.update(*map(_handed_out, definitions(code, name)))
    return names | {"__dict__"} if "vars(" in iterable else names


def _last_names(expression: str) -> set[str]:
    expression = _VIEW.sub(" ", expression)
    if "(" in expression:
        expression = _OTHER_CALL.sub("", expression)
    return set(_LAST_PART.findall(expression))


@lru_cache(maxsize=1)
def _assignments(text: str) -> list[tuple[str, str]]:
    return _ASSIGNMENT.findall(f"\n{text}")


def _handed_out(method: str) -> list[str]:
    """The attributes that it gives, or that its generator runs through."""
    is_lazy = "yield" in method or "return (" in method
    return _HANDED_OUT.findall(method) + (_WALKED.findall(method) if is_lazy else [])


@lru_cache(maxsize=256)
def _shrunk(text: str) -> set[str]:
    deleted = (_last_names(_BRACKETS.sub("", each)) for each in _DELETES.findall(text))
    return _subjects(_SHRINKS, text).union(*deleted)


def _subjects(operation: re.Pattern[str], text: str) -> set[str]:
    """The last name before each match. Looking back is far quicker than matching the name first."""
    before = (text[text.rfind("\n", 0, each.start()) + 1 : each.start()] for each in operation.finditer(text))
    return {name for line in before for name in WORD.findall(_BRACKETS.sub("", line))[-1:]}


def _may_add_key(names: set[str], target: str, body: str) -> bool:
    current = WORD.findall(target)[:1]
    keys = (each for each in _STORE.findall(body) if each[0] in names) if "] = " in body else ()
    return any([key] != current for _, key in keys)


@once
def _shrinkers(code: Excerpt) -> list[str]:
    """The text of the functions of this file that its loops may call, and that take from a collection."""
    entries = (
        each
        for each in (*_helpers(code), *_methods_of_items(code))
        if _speaks_of_removal(code.source.text_of(each))
    )
    return [text for text in map(code.source.plain_text_of, entries) if _shrunk(text)]


def _speaks_of_removal(written: str) -> bool:
    return any(map(written.__contains__, _REMOVING_WORDS))


@once
def _respelling_helpers(code: Excerpt) -> list[str]:
    """The text of all its helpers, if a loop hands a method some key in another spelling."""
    is_given = _helpers(code) and any(_RESPELLED.search(loop.body) for loop in code.loops)
    return list(map(code.source.plain_text_of, _helpers(code))) if is_given else []


@once
def _helpers(code: Excerpt) -> set[Entry]:
    """Of this file, at any depth that is followed."""
    return {each.entry for each in code.file.helpers_below_loops(code.entry) if each.source is code.source}


def _methods_of_items(code: Excerpt) -> list[Entry]:
    """By name, since the type of an item is seldom known."""
    called = code.file.names_called(code.entry) & code.file.catalogue.defined_names
    if not called:
        return []
    items = {name for loop in code.loops for target, _ in clauses_of(loop) for name in WORD.findall(target)}
    on_items = (name for name in called if any(f"{item}.{name}(" in code.text for item in items))
    return [entry for name in on_items for entry in code.file.catalogue.defining(name)]
