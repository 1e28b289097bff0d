"""A file cannot be read, decoded or parsed, so its loops go unchecked.

A linter that passes over a file in silence gives false comfort. The finding names the cause, and
the other files are still checked. This rule stays on under any `select`; only `ignore` turns it off.

It also reports a file that is larger than 16 MB or nested more than 1,000 levels deep, and a
definition that is valid but that LibCST cannot take. The rest of that definition's file is checked.
So it is when a check needs a library's version, and the project's lock file or manifest is broken.

## Bad

```python
def total(rows:
    return sum(rows)
```

## Good

```python
def total(rows):
    return sum(rows)
```

## Silent on

- Syntax that is newer than the Python running looplint.
- A byte order mark, any line ends, and any encoding that a coding cookie declares.
- In a notebook: magics, shell commands, and cells or kernels of other languages.
"""

from looplint.rules.base import Rule, Tier

RULE = Rule("LL001", "unreadable-file", Tier.BUG, __doc__)
