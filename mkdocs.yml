site_name: phenotax
site_description: Predict a host's phenotype from microbiome profiles
strict: true
use_directory_urls: false
hooks: [docs/site_files.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md, benchmarks/README.md]
extra_css: [docs/site.css]

theme:
  name: readthedocs
  highlightjs: false  # It would be loaded from another site.

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# Paths start at the repository's root, as docs/site_files.py arranges.
nav:
  - Overview: README.md
  - Start from what you have:
      - docs/first-run.md
      - docs/ready-made.md
      - docs/cases-and-controls.md
      - docs/repeated-samples.md
      - docs/several-studies.md
      - docs/many-labels.md
      - docs/other-data.md
      - docs/pipeline.md
  - How it works:
      - docs/inputs.md
      - docs/scores.md
      - docs/prediction.md
      - docs/page.md
      - docs/python.md
      - docs/models.md
      - docs/model-file.md
  - Reference:
      - docs/reference/options.md
      - docs/reference/findings.md
      - docs/reference/outputs.md
      - benchmarks/README.md
  - The project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs/architecture.md
      - src/phenotax/public/README.md
