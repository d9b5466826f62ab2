# The manual as a site: `make docs`. What it has besides docs/ is in website/.
site_name: ferz
site_description: Constraint and SAT modelling with checked answers
strict: true
# So that the pages can be read from a folder, with no server.
use_directory_urls: false
hooks: [website/pages.py]
watch: [README.md, examples, ferz, website]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  # It would come from another host. Pygments colours the code instead.
  highlightjs: false
  navigation_depth: 3
extra_css: [style.css]

markdown_extensions:
  - tables
  - pymdownx.highlight:
      noclasses: true
      pygments_style: xcode
      # The manual's commands have no prompt, so they would be shown as output.
      extend_pygments_lang: [{name: console, lang: sh}]
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search:
      # So that `solve` finds `ferz.solve` and `solve(model)`.
      separator: '[\s\-.,()=]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [website/docstrings.py]
            docstring_style: null
            heading_level: 3
            members: false
            inherited_members: true
            group_by_category: false
            show_root_heading: true
            show_root_members_full_path: true
            show_source: false
            show_bases: false
            show_labels: false
            show_overloads: false
            show_attribute_values: false
            separate_signature: true
            show_signature_annotations: true
            line_length: 80

nav:
  - Start:
      - Home: index.md
      - tutorial.md
      - gallery.md
      - Examples: examples/index.md
      - coming-from.md
  - Modelling and solving:
      - language.md
      - calls.md
      - optimising.md
      - sessions.md
      - counting.md
      - sweep.md
  - Puzzles and proofs:
      - puzzles.md
      - coverings.md
      - theorems.md
      - evidence.md
      - arguments.md
  - Encodings and studies:
      - encodings.md
      - sum-encodings.md
      - your-encodings.md
      - experiments.md
      - reports.md
  - Command line and files:
      - cli.md
      - minizinc.md
      - xcsp.md
      - formats.md
  - API reference:
      - reference/models.md
      - reference/constraints.md
      - reference/calls.md
      - reference/results.md
      - reference/puzzles.md
      - reference/theorems.md
      - reference/encodings.md
  - The project:
      - architecture.md
      - benchmarks.md
      - Changes: changelog.md
