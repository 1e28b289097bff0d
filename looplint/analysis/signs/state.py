"""Signs of faults in a loop's variables and its iterable.

These concern plain `for` loops, which are most loops. So each sign ties a name in the header to what
the body does with that name, and starts with a test that nearly every loop fails.
"""

import re
from collections.abc import Iterator

from looplint.analysis.scout.one_shots import MAKERS
from looplint.analysis.signs.excerpt import Excerpt, LoopText
from looplint.analysis.signs.loop_text import (
    CALLED,
    CLAUSE,
    WORD,
    any_of,
    clauses_of,
    definitions,
    definitions_anywhere,
    functions_in,
    is_followed,
    mentions,
)
from looplint.libraries import iteration
from looplint.source.loose import defines

# A counter that is assigned to, or used as an index

_COUNTS = re.compile(r"range\b|enumerate\b|count\b")


def _counters(code: Excerpt) -> Iterator[tuple[str, str, str]]:
    """The first name that each `for` binds, with its iterable and its body."""
    if "range" in code.text or "enumerate" in code.text or "count(" in code.text:
        for loop in code.loops:
            for target, iterable in clauses_of(loop):
                name = WORD.search(target)
                if name and (_COUNTS.search(iterable) or _is_named_range(code, iterable)):
                    yield name[0], iterable, loop.body


def _is_named_range(code: Excerpt, iterable: str) -> bool:
    return any(f"{name} = range(" in code.text for name in WORD.findall(iterable))


_MOVED = re.compile(r"(?:^|[:;])[ \t]*(\w++) *(?:[-+*/%|&^]|//|\*\*|<<|>>)?=(?!=)", re.MULTILINE)


def may_step_counter(code: Excerpt) -> bool:
    return any(name in _MOVED.findall(body) for name, _, body in _counters(code))


_PAST_THE_END = re.compile(r"\+|, *-|enumerate\(.*,|^\w+:", re.DOTALL)


def may_overrun(code: Excerpt) -> bool:
    """An index in brackets, where it is moved on or its bound is out of the ordinary."""
    if "len(" not in code.text and "enumerate(" not in code.text:
        return False
    if "len(" in code.text and any(
        loop.kind == "while" and _is_stepped_index(code, loop) for loop in code.loops
    ):
        return True
    for name, iterable, body in _counters(code):
        if any(name in pair for pair in _ahead(body)) or any(map(_ahead, _helpers_given(code, name, body))):
            return True
        is_odd = (
            _PAST_THE_END.search(iterable) or f"{name} +" in body or re.search(r"= len\(.*\) *\+", code.text)
        )
        if is_odd and (f"[{name}]" in body or _is_used_by_helper(code, name, body)):
            return True
        if any(index == name and f"[{alias}]" in body for alias, index in _NEIGHBOUR.findall(body)):
            return True
    return False


_AHEAD = re.compile(r"\[(\w++) *\+ *(\w++)\]")
_NEIGHBOUR = re.compile(r"\b(\w++) = (\w++) \+ \d")
_RELATION = re.compile(r"[<>]|!=|==| = len\(")
_GIVEN = re.compile(r"(?: \+ \d)?[,)]")
_LENGTH = re.compile(r"^([\w, \t]++)= .*len\(", re.MULTILINE)
_STEPPED = re.compile(r"(?<![\w.])([\w.]++) [-+*/]*= ")
_INDEX = re.compile(r"[\w\]]\[([\w.]+)(?: *[-+] *\d+)?\]")


def _is_stepped_index(code: Excerpt, loop: LoopText) -> bool:
    """An index that is stepped, and that is compared with a length or starts at one."""
    text = loop.header + loop.body
    lengths = {"len", *WORD.findall(" ".join(_LENGTH.findall(code.text)))}
    for index in set(_STEPPED.findall(loop.body)):
        lines = (line for line in code.text.split("\n") if index in line and _RELATION.search(line))
        is_bounded = any(not lengths.isdisjoint(WORD.findall(line)) for line in lines)
        if is_bounded and (index in _INDEX.findall(text) or _is_used_by_helper(code, index, text)):
            return True
    return False


def _ahead(text: str) -> list[tuple[str, str]]:
    return [pair for pair in _AHEAD.findall(text) if any(map(str.isdigit, pair))]


def _is_used_by_helper(code: Excerpt, index: str, text: str) -> bool:
    if "." in index and any(f"[{index}" in each for each in _helpers(code, text)):
        return True
    return any(map(_INDEX.search, _helpers_given(code, index, text)))


def _helpers_given(code: Excerpt, index: str, text: str) -> Iterator[str]:
    return _helpers(code, "\n".join(line for line in text.split("\n") if is_followed(index, _GIVEN, line)))


def _helpers(code: Excerpt, text: str) -> Iterator[str]:
    return (each for name in set(CALLED.findall(text)) for each in definitions(code, name))


# A closure that reads the variables of a pass

_LAMBDA = re.compile(r"(?<!key=)\blambda\b([^:]*):")
_KEPT_GENERATOR = re.compile(
    r"(?:= |(?:append|add|put|chain|[\w\]], )\(?\s*)\((?=[^()]*(?:\([^()]*\)[^()]*)*\bfor\b)"
)
_BOUND = re.compile(
    r"^[ \t]*([\w, ()*]+?)(?::[^=\n]+)? [-+]?= |\bas (\w+)|(\w+) :=|\bfor (.+?) in\b", re.MULTILINE
)


def may_bind_late(code: Excerpt) -> bool:
    for loop in code.loops:
        if closures := list(_closures(loop)):
            bound = set(WORD.findall(" ".join(map(" ".join, _BOUND.findall(f"{loop.header}\n{loop.body}")))))
            if any(not bound.isdisjoint(words) for words in closures):
                return True
    return False


def _closures(loop: LoopText) -> Iterator[set[str]]:
    """The words that each closure in a loop may take from outside."""
    body = loop.body
    if "lambda" in body:
        for found in _LAMBDA.finditer(body):
            if loop.kind == "comprehension" and _is_outside_comprehension(body, found.end()):
                continue
            parameters = WORD.findall(re.sub(r"=[^,]*", "", found[1]))
            yield set(WORD.findall(_expression_at(body, found.end()))).difference(parameters)
    for function in functions_in(body):
        signature, _, rest = function.partition("):")
        yield set(WORD.findall(rest or function)).difference(re.findall(r"(\w+)=", signature) if rest else ())
    if loop.kind != "comprehension" and "for " in body:
        for found in _KEPT_GENERATOR.finditer(body):
            text = _expression_at(body, found.end(), ends_at=")")
            own = WORD.findall(" ".join(CLAUSE.findall(text)))
            yield set(WORD.findall(text)).difference(own)


def _is_outside_comprehension(statement: str, start: int) -> bool:
    """A lambda that a comprehension makes is followed by a `for` that is in no brackets of its own."""
    between = (statement[start : found.start()] for found in CLAUSE.finditer(statement, start))
    return all(sum(map(text.count, "([{")) > sum(map(text.count, ")]}")) for text in between)


_BRACKET = re.compile(r"""[][(){},\n]|"[^"\n]*"|'[^'\n]*'""")


def _expression_at(text: str, start: int, ends_at: str = ",\n") -> str:
    depth = 0
    for found in _BRACKET.finditer(text, start):
        mark = found[0]
        depth += (mark in "([{") - (mark in ")]}")
        is_continued = mark == "\n" and text.count("(", 0, start) > text.count(")", 0, start)
        if depth < 0 or (depth == 0 and mark in ends_at and not is_continued):
            return text[start : found.start()]
    return text[start:]


# An iterator that is made outside a loop

_CURSOR = re.compile(rf"\.{any_of(iteration.CURSOR_METHODS)}\((?!\)|['\"][^ ]*['\"][,)])")
_RETURNED = re.compile(r"return (\(.* for |[\w.]+\()")
_DECLARED = re.compile(rf": [\w.]*{any_of(iteration.ONE_SHOT_TYPES)}\b")
_EXHAUSTING = any_of(
    iteration.last_parts(iteration.EXHAUSTING_CALLS | frozenset(iteration.LAZY_WRAPPERS))
    | iteration.EXHAUSTING_METHODS
    | iteration.SEARCHING_CALLS
)
_NAME = r"(?:self\.)?\w++"
_ASSIGNED = re.compile(r"(?:: [^=\n]+)? = ")
_INNERMOST = re.compile(r"\([^()]*\)")
_OUTER_CALL = re.compile(r"(\w+)<>")
_ITERATED = re.compile(rf"(?: in (?:[\w.]+\()*|\*|yield from )({_NAME})(?![.(\[=])")
_PASSED = re.compile(rf"[(,=]\s*({_NAME})(?=\s*[,)]|\.read(?:lines)?\(\))| ({_NAME})\.read(?:lines)?\(\)")
_CONSUMER = re.compile(rf"{_EXHAUSTING}\(|\.read")


def may_spend_iterator(code: Excerpt) -> bool:
    """A name that a loop's body runs through is bound, outside that body, to a one-shot iterator."""
    text = code.text
    for loop in code.loops if code.file.may_meet_one_shot(code.entry) else ():
        body = _repeated(loop)
        iterated = set(_ITERATED.findall(body))
        for name in iterated.union(map("".join, _PASSED.findall(body))):
            if name not in iterated and f"{name} = " not in text and not _is_declared(name, text):
                continue
            if f" {name} = " in body or (loop.kind == "for" and name in WORD.findall(loop.header)):
                continue
            is_one_shot = _is_one_shot(code, name, text) or (
                f"{name} = " not in text
                and any(_is_one_shot(code, name, each) for each in _makers(code, name))
            )
            if is_one_shot and (name in iterated or _may_be_consumed(code, name, body)):
                return True
    return False


def _is_declared(name: str, text: str) -> bool:
    return f" as {name}" in text or f"{name}: " in text


def _makers(code: Excerpt, name: str) -> Iterator[str]:
    """The statements elsewhere in the file that may bind a global name or an attribute."""
    for part in code.file.catalogue.own_parts_named({name.rpartition(".")[2]}):
        if part.is_member == ("." in name) and not part.is_callable:
            yield part.source.plain_text_of(part.entry)


def _may_be_consumed(code: Excerpt, name: str, body: str) -> bool:
    lines = body.split("\n")
    near = " ".join(
        f"{before} {line}" for before, line in zip(["", *lines], lines, strict=False) if name in line
    )
    helpers = definitions_anywhere(code, CALLED.findall(near))
    return bool(_CONSUMER.search(near)) or any(helpers) or code.text.count("def ") > 1


def _repeated(loop: LoopText) -> str:
    """Of a comprehension, all but its first iterable, which is evaluated once."""
    if loop.kind != "comprehension":
        return loop.body + (loop.header if loop.kind == "while" else "")
    if loop.body.count("for ") > 1:
        return loop.body
    return re.sub(r"\bfor .+? in (?:[\w.]+\()*[\w.]+", "", loop.body)


def _is_one_shot(code: Excerpt, name: str, text: str) -> bool:
    if f"{name} = " not in text and not _is_declared(name, text):
        return False
    for at, after in mentions(name, text):
        if text.endswith(".", 0, at):
            continue
        if text.endswith(" as ", 0, at) and "open(" in text[text.rfind("\n", 0, at) + 1 : at]:
            return True
        if _DECLARED.match(text, after):
            return True
        if (made := _ASSIGNED.match(text, after)) and _makes_iterator(
            code, _expression_at(text, made.end(), "\n")
        ):
            return True
    return False


def _makes_iterator(code: Excerpt, value: str) -> bool:
    if not value.endswith(")"):
        return False
    if value.startswith(("[", "{")):
        return False
    if value.startswith("(") and "for " in value:
        return True
    outermost = value
    while (shorter := _INNERMOST.sub("<>", outermost)) != outermost:
        outermost = shorter
    calls = _OUTER_CALL.findall(outermost) or CALLED.findall(value)
    return bool(_CURSOR.search(value)) or any(_gives_iterator(code, name) for name in calls[-1:])


def _gives_iterator(code: Excerpt, function: str) -> bool:
    if function in MAKERS or (defines(code.text, function) and "yield" in code.text):
        return True
    is_renamed = not iteration.ONE_SHOT_CALLS.isdisjoint(code.file.catalogue.renamed.get(function, ()))
    return is_renamed or any(map(_returns_iterator, definitions_anywhere(code, [function])))


def _returns_iterator(function: str) -> bool:
    returned = _RETURNED.findall(function)
    return "yield" in function or any(
        each[0] == "(" or each[:-1].rpartition(".")[2] in MAKERS for each in returned
    )
