"""The classifiers. Read objective, linear_svm, softmax and linear_classifier, in that order.

Any class in this directory can be imported from here. Its module is loaded on first use, so an
error in one module does not prevent the import of another.
"""

import re
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from cs231n.training.released_names import ReleasedNameFinder

__all__ = ["DivergenceError", "LinearClassifier", "LinearSVM", "Softmax"]

sys.meta_path.insert(0, ReleasedNameFinder())


def __getattr__(name: str) -> Any:
    if name == "DivergenceError":
        return import_module("cs231n.training.monitoring").DivergenceError
    definition = re.compile(rf"^class {re.escape(name)}\b".encode(), re.MULTILINE)
    files = [file for directory in __path__ for file in Path(directory).glob("*.py")]
    for file in sorted(files, key=lambda file: len(file.name)):
        if file.stem.isidentifier() and definition.search(file.read_bytes()):
            return getattr(import_module(f".{file.stem}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
