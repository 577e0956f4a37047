site_name: faq-learning
site_description: How reinforcement learners behave in games, measured against the equations that claim to describe them
use_directory_urls: false
hooks:
  - scripts/site_pages.py
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/name:markdown.extensions.toc.slugify_unicode
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: ["scripts/site_pages.py:FencedExamples"]
            docstring_style: null
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - explorer.md
  - glossary.md
  - How to:
      - games.md
      - states.md
      - own-agent.md
      - own-rule.md
      - frameworks.md
      - sweeps.md
      - collusion.md
  - Theory and results:
      - theory.md
      - results.md
      - convergence.md
      - states-theory.md
      - memory.md
      - gallery.md
      - speed.md
  - Reference:
      - environments.md
      - learners.md
      - more-learners.md
      - states-learners.md
      - flows.md
      - analysis.md
      - estimation.md
      - outcomes.md
      - equilibria.md
      - dynamics.md
      - phase-diagrams.md
      - plots.md
      - command.md
  - Files:
      - game-files.md
      - recordings.md
      - policy-csv.md
  - API:
      - api.md
      - faq_env.md
      - faq_agents.md
      - faq_analysis.md
  - Project:
      - architecture.md
      - changelog.md
