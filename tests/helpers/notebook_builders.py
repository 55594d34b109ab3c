"""Build small notebooks and modules as test inputs."""

import json

STUB = "raise NotImplementedError"


def build_function(name, docstring="Doc.", body=STUB):
    return f'def {name}(x):\n    """{docstring}"""\n    {body}\n'


def build_module(*definitions):
    return "\n\n".join(definitions)


def build_cell(cell_id, source, cell_type="markdown", **fields):
    defaults = {"outputs": [], "execution_count": None} if cell_type == "code" else {}
    cell = {"cell_type": cell_type, "id": cell_id, "metadata": {}, "source": source}
    return cell | defaults | fields


def build_output_cell(character_count):
    """Return a code cell that has printed `character_count` characters."""
    output = {"output_type": "stream", "name": "stdout", "text": "x" * character_count}
    return build_cell("output", "", "code", outputs=[output], execution_count=1)


def build_notebook(*cells, minor_version=5):
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": minor_version}
    return json.dumps(notebook).encode()


def get_cell_sources(notebook_content):
    return ["".join(cell["source"]) for cell in json.loads(notebook_content)["cells"]]
