site_name: rueless
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
  omitted_files: warn
hooks: [docs/option_tables.py]
exclude_docs: "*.py*"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            # A name that `__init__.pyi` imports as itself is public.
            extensions: [griffe_public_redundant_aliases]
            show_source: false
            show_bases: false
            show_root_heading: true
            merge_init_into_class: true
            docstring_options: {warnings: false}
nav:
  - index.md
  - Worked examples: [examples/routing.md, examples/battery.md, examples/suppliers.md, examples/trial.md, examples/tickets.md, examples/search.md]
  - Decide: [deciding.md, trial.md, forecasting.md, recipes.md, requests.md, problems.md, bound.md]
  - Order: [ordering.md, labelling.md, team.md, finding.md]
  - runs.md
  - files.md
  - scale.md
  - papers.md
  - figures.md
  - Reference: [commands.md, reference.md]
  - code.md
