name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
          cache-dependency-path: |
            package-lock.json
            scripts/engines/package-lock.json
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The two Python environments take 12 GB.
      - run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: bash .ci/run
