"""Jupyter notebooks: from JSON to one Python module, and from places in that module back to cells."""


def is_notebook(path: str) -> bool:
    return path.endswith(".ipynb")
