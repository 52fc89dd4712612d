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
      - run: rustup update stable
      - run: cargo test --locked
      - run: scripts/build-release
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.os }}
          path: target/dist
      - name: Install the packages, and run their main jobs
        run: |
          mkdir "$RUNNER_TEMP/installed"
          cd "$RUNNER_TEMP/installed"
          cp "$GITHUB_WORKSPACE"/target/dist/* .
          tar -xzf ./*.tar.gz --strip-components 1
          python -m pip install ./*.whl
          PATH="$PWD/bin:$PATH" python "$GITHUB_WORKSPACE/tests/packages/jobs.py"
      - name: Check Metal
        if: runner.os == 'macOS'
        env:
          WGPU_BACKEND: metal
        run: |
          "$RUNNER_TEMP/installed/bin/prismfft" check --device wgpu
