import os
import sys
import warnings

os.environ["TQDM_DISABLE"] = "1"
warnings.simplefilter("ignore")

from . import everything, features, grading, knn, ladder, marking, similarity, training  # noqa: E402

SECTIONS = {
    "load": training.benchmark_loading,
    "train": training.benchmark_training,
    "search": training.benchmark_search,
    "solve": training.benchmark_reduced_solver,
    "optimum": training.benchmark_full_solver,
    "knn": knn.benchmark_knn,
    "hog": features.benchmark_hog,
    "patches": features.benchmark_patches,
    "large": features.benchmark_large_patches,
    "nets": ladder.benchmark_networks,
    "ladder": ladder.benchmark_models,
    "nbgrader": grading.benchmark_nbgrader,
    "class": grading.benchmark_class,
    "scale": grading.benchmark_large_class,
    "desk": marking.benchmark_marking_app,
    "formgrader": marking.benchmark_formgrader,
    "similarity": similarity.benchmark_similarity,
    "functions": everything.benchmark_functions,
    "elsewhere": everything.benchmark_other_data,
    "plots": everything.benchmark_plots,
    "commands": everything.benchmark_commands,
    "notebooks": everything.benchmark_notebooks,
}

for name in sys.argv[1:] or SECTIONS:
    if name not in SECTIONS:
        sys.exit(f"There is no benchmark {name!r}. Choose from {', '.join(SECTIONS)}.")
    print(f"\n{name}", flush=True)
    SECTIONS[name]()
