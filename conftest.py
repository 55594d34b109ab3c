"""Settings for nbval's kernels, which inherit this environment, and for the tests."""

import os

os.environ["CS231N_DATASET"] = "digits"  # the stored outputs' data, whatever is on disk
os.environ["TQDM_DISABLE"] = "1"
