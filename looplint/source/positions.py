"""Where the nodes of a tree are. It gives what LibCST's `PositionProvider` does, in a third of the time."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

import libcst as cst
from libcst._nodes.internal import CodegenState

Position = tuple[int, int]  # a line from 1, and a column from 0


class Positions(CodegenState):
    """Prints the tree, and notes the first and last piece of each node."""

    def __init__(self, tree: cst.Module) -> None:
        super().__init__(tree.default_indent, tree.default_newline)
        self._open: list[int] = []
        self._pieces: dict[cst.CSTNode, tuple[int, int]] = {}
        tree._codegen(self)
        self._offsets = list(accumulate(map(len, self.tokens), initial=0))
        lines = "".join(self.tokens).split("\n")
        self._line_starts = list(accumulate((len(line) + 1 for line in lines), initial=0))

    def start(self, node: cst.CSTNode) -> Position:
        return self._at(self._pieces[node][0])

    def end(self, node: cst.CSTNode) -> Position:
        return self._at(self._pieces[node][1])

    def _at(self, piece: int) -> Position:
        offset = self._offsets[piece]
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    # What LibCST calls as it prints

    def before_codegen(self, node: cst.CSTNode) -> None:
        self._open.append(len(self.tokens))

    def after_codegen(self, node: cst.CSTNode) -> None:
        self._pieces.setdefault(node, (self._open.pop(), len(self.tokens)))

    @contextmanager
    def record_syntactic_position(
        self, node: cst.CSTNode, *, start_node: cst.CSTNode | None = None, end_node: cst.CSTNode | None = None
    ) -> Iterator[None]:
        """The node without the blanks and brackets round it."""
        start = len(self.tokens)
        yield
        self._pieces[node] = (
            self._pieces[start_node][0] if start_node else start,
            self._pieces[end_node][1] if end_node else len(self.tokens),
        )

    def pop_trailing_newline(self) -> None:
        """It stays, since a node may end after it."""
