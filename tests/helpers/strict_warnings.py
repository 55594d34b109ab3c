"""A pytest plugin that turns warnings into errors, in the tests and in their subprocesses."""

import os

# A subprocess also runs Jupyter or pip, so only warnings attributed to this project are errors.
# A notebook's cells run in __main__. Python 3.15 reads /.../ as a regular expression.
SUBPROCESS_FILTERS = [
    "error:::/cs231n/",
    "error::DeprecationWarning:__main__",
    "error::FutureWarning:__main__",
    "ignore::ResourceWarning",
]


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error")
    # The garbage collector emits these during whichever test happens to be running.
    config.addinivalue_line("filterwarnings", "ignore::ResourceWarning")
    os.environ["PYTHONWARNINGS"] = ",".join(SUBPROCESS_FILTERS)
