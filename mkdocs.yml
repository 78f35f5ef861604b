site_name: zonoscope
strict: true
use_directory_urls: false
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
hooks: [tools/manual_hooks.py]

theme:
  name: material
  font: false
  logo: icon.svg
  favicon: icon.svg
  features: [navigation.tabs, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: white}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: black}

markdown_extensions: [pymdownx.highlight, pymdownx.superfences, {toc: {permalink: true, toc_depth: 3}}]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_labels: false
            show_bases: false
            show_if_no_docstring: true
            show_attribute_values: false
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]
            docstring_section_style: list

nav:
  - Start: index.md
  - Tutorial:
      - "A tour": tutorial/tour.md
      - "From your model to one input": tutorial/own-model.md
      - "From Python": tutorial/python.md
  - How to:
      - "Open your own files": how-to/opening.md
      - "Evaluate a data set": how-to/evaluate.md
      - "Compare runs": how-to/compare.md
      - "Run experiments": how-to/experiments.md
      - "Use more machines": how-to/cluster.md
      - "Share reports and links": how-to/sharing.md
      - "Work in a notebook": how-to/notebooks.md
      - "Debug another verifier's run": how-to/importing.md
      - "Call it from a harness": how-to/solver.md
      - "Add an operator or a domain": how-to/extending.md
      - "Write a strategy": how-to/own-strategy.md
      - "Write a scene for Tiler": how-to/scenes.md
      - "Teach a class": how-to/teaching.md
      - "Use the playground": how-to/playground.md
      - "Set and grade challenges": how-to/challenges.md
      - "Write lessons": how-to/lessons.md
      - "Serve a class": how-to/classroom.md
  - Concepts:
      - "Domains, diagnosis and strategies": concepts/method.md
      - "The strategy auto": concepts/auto.md
      - "What a verdict guarantees": concepts/guarantees.md
      - "Certificates": concepts/certificates.md
      - "Tiler": concepts/tiler.md
      - "Architecture": concepts/architecture.md
  - Reference:
      - "Commands": reference/commands.md
      - "Python API": reference/api.md
      - "The Debug page": reference/debug.md
      - "The Tiler page": reference/tiler-page.md
      - "Keyboard and display": reference/display.md
      - "Networks": reference/networks.md
      - "Properties": reference/properties.md
      - "Trace files": reference/traces.md
      - "Benchmarks": reference/benchmarks.md
      - "Tiler's benchmarks": reference/tiler-benchmarks.md
      - "Credits": reference/credits.md
      - Changelog: CHANGELOG.md
