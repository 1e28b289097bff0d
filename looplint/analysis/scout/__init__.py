"""Looks ahead with `ast`, which is several times quicker than LibCST, for where a loop's calls may lead.

It follows names as `analysis.names` does, but where that would say "unknown" it takes any one answer.
So its "no" spares the parsing of a definition and of all its helpers, and its "yes" proves nothing.
"""
