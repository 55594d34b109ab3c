name: CI

on:
  push:
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # tries the newest version of every dependency
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Let bubblewrap create user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Upgrade the pinned versions
        if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: |
          make constraints
          git diff constraints.txt
      - run: .ci/run

  student:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: ["3.13", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Release a handout, and fill in the solutions
        run: |
          python -m pip install -e . -c constraints.txt
          python -m cs231n release handout --dataset digits
          python - <<'END'
          from pathlib import Path
          from cs231n.instructor.authoring.registry import load_registry
          from tests.helpers.handouts import solve_handout
          solve_handout(load_registry(Path.cwd()), Path("handout"))
          END
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - name: Run a student's commands
        working-directory: handout
        run: |
          python -m venv .venv
          # shellcheck disable=SC1090
          source .venv/*/activate
          pip install -r requirements.txt -c constraints.txt
          python -m cs231n hint train
          python -m cs231n check
          python -m pytest --nbval-lax --nbval-current-env notebooks
          python -m cs231n update ../handout.zip
          python -m cs231n submit
