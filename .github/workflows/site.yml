# Publishes the static site to GitHub Pages. docs/site.md says how to switch it on.
name: Site

on:
  push:
    branches: [main]
    paths: [cmqr/**, viz/**, checkpoints/**, examples/**, class/**, .github/workflows/site.yml]
  workflow_dispatch:

concurrency: site

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: backbones-${{ hashFiles('checkpoints/default/config.json') }}
      - name: Install, with torch's CPU build
        run: |
          pip install "$(grep '^uv==' requirements-dev.txt)"
          uv pip install --system --torch-backend cpu -r requirements.txt .
      - name: Build
        run: |
          own=()
          if [ -f class/questions.csv ]; then own=(--questions class/questions.csv --videos class); fi
          cmqr site build/site --source "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "${own[@]}"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: build/site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - id: publish
        uses: actions/deploy-pages@v4
