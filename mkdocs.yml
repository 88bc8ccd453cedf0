site_name: graslab
site_description: Recognition on Grassmann and Stiefel manifolds
use_directory_urls: false  # so that the built pages also open without a server

theme:
  name: material
  font: false  # web fonts would be loaded from another host
  features: [navigation.sections, navigation.footer, toc.integrate, content.code.copy]
extra:
  generator: false
extra_css: [manual.css]

nav:
  - Home: index.md
  - The ideas: ideas.md
  - Tutorials:
      - tutorials/dissertation.md
      - tutorials/pictures.md
      - tutorials/recordings.md
      - tutorials/new-method.md
  - Guides:
      - your-data.md
      - tables.md
      - recordings.md
      - configs.md
      - results.md
      - datasets.md
      - library.md
      - extending.md
      - comparing.md
  - Methods and findings:
      - methods.md
      - stronger-methods.md
      - reproduction.md
      - holding-the-data.md
      - rivals.md
      - performance.md
      - appendix.md
  - Reference:
      - reference/commands.md
      - reference/models.md
      - reference/estimators.md
      - reference/geometry.md
      - reference/manifolds.md
      - reference/recipes.md
      - reference/steps.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

hooks: [scripts/manual/reference.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_options: {returns_named_value: false, returns_multiple_items: false}
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
