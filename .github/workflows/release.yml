name: Build wheels and binaries

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, os: ubuntu-22.04 }
          - { name: linux-aarch64, os: ubuntu-22.04-arm }
          - { name: macos-arm64, os: macos-latest }
          - { name: windows-x86_64, os: windows-latest }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask notices
      - run: cargo build --release --locked
      - run: python -m pip install maturin && python -m maturin build --release --out out
      - run: python -m pip install out/*.whl pillow pytest
      - run: python -m pytest tests/python
      - name: Pack the command
        run: |
          mkdir gazeprint
          cp LICENSE-* README.md "target/release/gazeprint$SUFFIX" gazeprint
          tar czf "out/gazeprint-$NAME.tar.gz" gazeprint
        env:
          NAME: ${{ matrix.name }}
          SUFFIX: ${{ runner.os == 'Windows' && '.exe' || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: out
