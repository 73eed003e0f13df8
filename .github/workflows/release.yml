name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    # The packages need a C library at least as new as this one's.
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    env:
      CARGO_INCREMENTAL: 0
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/licences
      - run: scripts/package
      - name: The tag is the version
        run: test "$(target/release/gmod-rs --version)" = "gmod-rs ${GITHUB_REF_NAME#v}"
      - run: scripts/check-package
      - run: sudo apt-get install -y ./target/dist/*.deb && scripts/check-package /usr/bin/gmod-rs
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
