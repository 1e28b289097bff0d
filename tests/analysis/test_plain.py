import libcst as cst
import pytest

from looplint.source.plain import plain_code, plain_lines
from looplint.source.syntax import quote, quote_call


def plain(text):
    return "\n".join(filter(None, plain_lines(text.split("\n"))))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("x=f (a ,b = 1)[ 0 ]", "x = f(a, b=1)[0]"),
        ("if(a>=-1e-5)and not(b):c+=1;d . e()", "if (a >= -1e-5) and not (b):\n    c += 1\n    d.e()"),
        ("for row in (  # all (of them\n    rows\n):\n    pass", "for row in rows:\n    pass"),
        (
            "rows = (\n    Order.objects\n    .filter(\n        a=1,\n    )\n)",
            "rows = Order.objects.filter(a=1)",
        ),
        ("total = \\\n    a \\\n    + b", "total = a + b"),
        ("pair = (a, b)\nlazy = (a for a in b)", "pair = (a, b)\nlazy = (a for a in b)"),
        (
            "def f():\n    '''It's (\n    %s'''\n    return'#  %d'%x",
            "def f():\n    \"\"\n    return'#  %d' % x",
        ),
        ('run(  """a\n  b )""" ,c)', 'run("""a\n  b )""", c)'),
        ("\fif a:\n\t\tb  =  1", "if a:\n\t\tb = 1"),
    ],
)
def test_code_is_laid_out_plainly_and_its_strings_are_kept(written, expected):
    assert plain(written) == expected


def test_each_statement_stays_on_its_first_line():
    assert plain_lines(["f(", "  a)", "# why", "g()"]) == ["f(a)", "", "", "g()"]


def test_a_long_table_keeps_its_lines():
    lines = ["table = [", *["    1000,"] * 1000, "]"]
    assert plain_lines(lines) == lines


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("f( a , )", "f(a)"),
        ("( a , )", "(a,)"),
        ("d[ a , ]", "d[a,]"),
        ("f(*a,**b)[1 : -1]", "f(*a, **b)[1:-1]"),
    ],
)
def test_quoted_code_keeps_its_meaning(written, expected):
    assert plain_code(written) == expected


def test_a_message_quotes_code_without_its_comments_and_with_the_brackets_that_it_needs():
    call = cst.parse_expression("(folder / name).open(  # why\n    'rb',\n)")
    assert (quote(call), quote_call(call)) == ("(folder / name).open('rb')", "(folder / name).open(...)")
