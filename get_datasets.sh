#!/bin/sh
# Download data sets: ./get_datasets.sh [cifar10] [mnist] [fashion-mnist] [--mirror URL]
cd "$(dirname "$0")" || exit
PATH="$PWD/.venv/bin:$PATH" exec python3 -m cs231n fetch "$@"
