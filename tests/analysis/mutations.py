"""Mutations of a module. Each takes its text, that of another and a source of chance, and gives a text."""

import ast
import copy
import re
from textwrap import indent

from respellings import RESPELLINGS, of_type, respelled

STATEMENTS = [
    *"break continue return raise pass yield".split(),
    *("del x", "await x", "assert x", "global x", "x: int", "(x): int = 1", "import time", "time = None"),
    *("return x", "raise x from None", "x = yield", "*x, y = x", "'''a\n  b'''", "type X = int"),
]
EXPRESSIONS = [
    *"0 -1 1e999 -1e999 0.0 1j None True ... () [] {} '' b'' 10**400 2**-1 1/0 1%0 0x10 1_0 x self".split(),
    *("f'{x!r:>{x}}'", "(x := 1)", "lambda: x", "[*x]", "{**x}", "x[:]", "x[1:, ...]", "f(*x, **x)"),
    *("(yield)", "(await x)", "(x for x in x)", "x if x else x", "'é' 'ü'", "float('nan')", "9" * 400),
    *("9**9**9", "1 << 10**12", "'a' * 10**12", "range(10**12)", "0x" + "f" * 5000, "0**-1", "(-8)**0.5"),
]
WRAPPERS = [
    "not _",
    "-_",
    "(_)",
    "_ or x",
    "x and _",
    "_()",
    "_.x",
    "_[0]",
    "[_]",
    "(_,)",
    "(x := _)",
    "_ + 1",
]
BLOCKS = [
    *("if x:\n_", "if x:\n pass\nelse:\n_", "while x:\n_", "while True:\n_", "for x in x:\n_", "with x:\n_"),
    *("try:\n_\nexcept:\n pass", "try:\n_\nfinally:\n x()", "try:\n x()\nfinally:\n_", "class X:\n_"),
    *("try:\n_\nexcept* OSError:\n pass", "for x in x:\n pass\nelse:\n_", "def x():\n_", "async def x():\n_"),
    "match x:\n case [x, *y] if x:\n  pass\n case y:\n _",
]
OPERATORS = [
    [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.LShift, ast.BitOr],
    [ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Is, ast.IsNot, ast.In, ast.NotIn],
    [ast.And, ast.Or],
]
NUMBERS = [
    *"0 1 -1 0.5 1j True 1e-9 1e-29 1e-320 1e29 1e308 1e999 -1e999 10**12 9**9**9 1<<10**12 0**-1".split(),
    *("(-8)**0.5", "float('nan')", "float('inf')", "9" * 29, "9" * 400, "0x" + "f" * 5000),
]
NUMBER = re.compile(r"(?<![\w.'\"])\d[\d.]*\b")
TOKEN = re.compile(r"\w+|[^\w\s]")


# Of the text


def change_a_line(source, other, chance):
    lines = source.split("\n")
    at = chance.randrange(len(lines))
    margin = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
    borrowed = margin + chance.choice(chance.choice([source, other]).split("\n")).strip()
    added = margin + chance.choice(STATEMENTS)
    choices = [[borrowed], [borrowed, lines[at]], [added, lines[at]], [lines[at].removeprefix("    ")], []]
    lines[at : at + 1] = chance.choice(choices)
    return "\n".join(lines)


def change_a_token(source, other, chance):
    tokens = list(TOKEN.finditer(source))
    if not tokens:
        return source
    token = chance.choice(tokens)
    alike = [each[0] for each in tokens if each[0].isidentifier() == token[0].isidentifier()]
    new = chance.choice([chance.choice(alike), chance.choice(alike), "", f"{token[0]}é", "\0", "'"])
    return source[: token.start()] + new + source[token.end() :]


LAYOUTS = [
    (r"^( *(?:if|else|for|while|except|try|with)\b[^#\n]*:)\n +(?=[^#\n:]*\n)", r"\1 "),
    (r"^(( +)[^#\n]*[\w)])\n\2(?=\w)", r"\1; "),
    (r"(?<=\w)\(", "(  # why\n"),
    (r"(?<=\w)\(", " ("),
    (r", ", ",\n"),
    (r" (=|in|and|or|<|\+=) ", r" \\\n\1 "),
    (r"\b(if|while|return) ([^#\n:]+)", r"\1(\2)"),
    (r"\b(in|=) ([\w.]+)(?=:?$)", r"\1 (\n\2\n)"),
    (r"(?<=[:)])$", "  # noqa: E501 é"),
    (r"^(?= +\w)", "# a comment\n\n"),
    (r"^(?=\w)", "\f"),
    (r"\b((?:def|class) \w+)(?=[(:])", r"\1[T]"),
    (r"except \(([\w., ]+)\):", r"except \1:"),
    (r'\bf"', 't"'),
]


def change_the_layout(source, other, chance):
    pattern, new = chance.choice(LAYOUTS)
    share = chance.choice([0.3, 1])
    return re.sub(
        pattern, lambda found: found.expand(new) if chance.random() < share else found[0], source, flags=re.M
    )


def change_the_white_space(source, other, chance):
    old, new = chance.choice([("    ", "\t"), ("    ", "  "), ("\n", "\r\n"), ("\n", "\r"), ("\n\n", "\n")])
    return source.replace(old, new).rstrip(chance.choice(["", "\r\n"]))


# Of the tree


def on_the_tree(change):
    def mutation(source, other, chance):
        tree = ast.parse(source)
        change(tree, ast.parse(other), chance)
        return ast.unparse(ast.fix_missing_locations(tree)) + "\n"

    return mutation


def slots(tree, kind):
    """Each place that holds a node of some kind, as a list or a node's fields, and a key."""
    for node in ast.walk(tree):
        for name, value in ast.iter_fields(node):
            pairs = enumerate(value) if isinstance(value, list) else [(name, value)]
            holder = value if isinstance(value, list) else vars(node)
            yield from ((holder, key) for key, each in pairs if isinstance(each, kind))


@on_the_tree
def change_a_statement(tree, other, chance):
    block, at = chance.choice(list(slots(tree, ast.stmt)))
    borrowed = copy.deepcopy(chance.choice(of_type(chance.choice([tree, other]), ast.stmt)))
    wrapped = chance.choice(BLOCKS)
    depth = 2 if " _" in wrapped else 1
    wrapped = re.sub(" ?_$", lambda _: indent(ast.unparse(block[at]), " " * depth), wrapped, flags=re.M)
    own = block[at]
    choices = [[ast.Pass()], [own, own], [borrowed, own], [own, borrowed], ast.parse(wrapped).body]
    block[at : at + 1] = chance.choice([*choices, getattr(own, "body", [own])])


@on_the_tree
def change_an_expression(tree, other, chance):
    places = [(holder, key) for holder, key in slots(tree, ast.expr) if is_read(holder[key])]
    holder, key = chance.choice(places)
    borrowed = chance.choice([each for each in of_type(tree, ast.expr) if is_read(each)])
    wrapped = chance.choice(WRAPPERS).replace("_", f"({ast.unparse(holder[key])})")
    text = chance.choice([chance.choice(EXPRESSIONS), ast.unparse(borrowed), wrapped])
    holder[key] = ast.parse(f"({text})", mode="eval").body


def is_read(node):
    return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def change_numbers(source, other, chance):
    new, share = chance.choice(NUMBERS), chance.choice([0.3, 1])
    return NUMBER.sub(lambda found: f"({new})" if chance.random() < share else found[0], source)


@on_the_tree
def change_an_operator(tree, other, chance):
    holder, key = chance.choice(list(slots(tree, ast.operator | ast.cmpop | ast.boolop)))
    family = next((each for each in OPERATORS if type(holder[key]) in each), OPERATORS[0])
    holder[key] = chance.choice(family)()


@on_the_tree
def change_the_arguments(tree, other, chance):
    call = chance.choice(of_type(tree, ast.Call))
    spread = ast.Starred(ast.Name("x", ast.Load()), ast.Load())
    call.args = chance.choice([[], call.args[1:], call.args[::-1], call.args * 2, [spread], call.args])
    call.keywords = chance.choice([[], call.keywords, [*call.keywords, ast.keyword(None, spread.value)]])


def respell(source, other, chance):
    return respelled(source, chance.choice(RESPELLINGS), chance)


OF_THE_TREE = [
    *[change_a_statement, change_an_expression] * 2,
    *(change_numbers, change_an_operator, change_the_arguments, respell),
]
OF_THE_TEXT = [change_a_line, change_a_token, *[change_the_layout] * 4, change_the_white_space]


def mutated(source, other, chance):
    """The tree goes first, since writing it out undoes any layout."""
    counts = chance.choice([(1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (0, 3), (1, 1), (2, 2)])
    for mutation in chance.choices(OF_THE_TREE, k=counts[0]):
        try:
            changed = mutation(source, other, chance)
            ast.parse(changed)
        except (IndexError, SyntaxError, ValueError):  # nothing of its kind to change, or not there
            continue
        source = changed
    for mutation in chance.choices(OF_THE_TEXT, k=counts[1]):
        source = mutation(source, other, chance)
    return source
