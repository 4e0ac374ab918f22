# actionlint checks this file in `make lint`. It has not been run on GitHub.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # scripts/with.sh gets Rust, nginx, Redis and the linters with it.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/markgate
            ~/.cargo/registry
          key: check-${{ hashFiles('Cargo.lock', 'Cargo.toml', 'scripts/with.sh') }}
      # Ubuntu's Chromium is a snap, which may not read the tests' folders. The runner comes with Chrome.
      - run: .ci/run
        env:
          CHROMIUM: google-chrome

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: check
    # The binary needs the glibc that it was built with, or a later one.
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: make build
      - name: Check that the tag names this version
        run: test "$(dist/markgate --version)" = "markgate ${GITHUB_REF_NAME#v}"
      - name: Write the checksums
        working-directory: dist
        run: |
          mv markgate markgate-linux-x86_64
          sha256sum markgate.wasm markgate-linux-x86_64 > SHA256SUMS
      - name: Attach the files to a draft release
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
