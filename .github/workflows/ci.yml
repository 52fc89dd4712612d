name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: 0

jobs:
  # The scripts install Debian 12's packages.
  everything:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # scripts/test-crates has Cargo fetch from this clone, so it must not be shallow.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: git config --global --add safe.directory '*'
      - run: scripts/install-debian python3-pip python3-venv
      - run: .ci/run

  packages:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup update --no-self-update stable
      - run: scripts/build-release
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: target/dist
      - name: Install the packages, and run their main jobs
        env:
          PRISMFFT_DEVICE: cpu
        run: |
          mkdir "$RUNNER_TEMP/installed"
          cd "$RUNNER_TEMP/installed"
          cp "$GITHUB_WORKSPACE"/target/dist/* .
          tar -xzf ./*.tar.gz --strip-components 1
          python -m pip install ./*.whl
          cmake -S "$GITHUB_WORKSPACE/crates/prismfft-c/examples" -B built -DCMAKE_PREFIX_PATH="$PWD"
          cmake --build built
          # Visual Studio puts the program in Debug.
          PATH="$PWD/bin:$PWD/built:$PWD/built/Debug:$PATH"
          spectrum | grep 'tone 2: 500 in bin 330'
          python "$GITHUB_WORKSPACE/tests/packages/jobs.py"
      - name: Check Metal
        if: ${{ !cancelled() && runner.os == 'macOS' }}
        env:
          WGPU_BACKEND: metal
        run: |
          "$RUNNER_TEMP/installed/bin/prismfft" check --device wgpu
      - if: ${{ !cancelled() }}
        run: cargo test --locked --no-fail-fast
