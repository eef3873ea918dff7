name: Release check

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends ffmpeg redis-server
      - run: command -v chromium || sudo apt-get install -y -qq chromium
      - run: npm ci
      - run: npm run release:check -- --tag "$GITHUB_REF_NAME"
