# Builds the pack for each platform when a tag such as v1.2.0 is pushed. `packhost install` reads
# SHA256SUMS from the release, and expects files named PACK-OS-ARCHITECTURE.EXTENSION.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # A library needs at least the glibc that it was built on, so these are the oldest runners.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu, platform: linux-x86_64, file: libPACK_SNAKE.so }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu, platform: linux-aarch64, file: libPACK_SNAKE.so }
          - { runner: macos-latest, target: aarch64-apple-darwin, platform: macos-aarch64, file: libPACK_SNAKE.dylib }
          - { runner: macos-latest, target: x86_64-apple-darwin, platform: macos-x86_64, file: libPACK_SNAKE.dylib }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, platform: windows-x86_64, file: PACK_SNAKE.dll }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PLATFORM: ${{ matrix.platform }}
      FILE: ${{ matrix.file }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the crate's version
        run: grep -qF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo test --locked
      - run: rustup target add "$TARGET"
      - run: cargo build --locked --release --lib --target "$TARGET"
      - run: mkdir dist && cp "target/$TARGET/release/$FILE" "dist/PACK_NAME-$PLATFORM.${FILE##*.}"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: dist/*

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum PACK_NAME-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes PACK_NAME-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
