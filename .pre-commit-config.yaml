# The tools come from .venv, which .ci/run fills, so their versions are those of requirements.lock.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: import-layers
        name: import layers
        entry: .venv/bin/lint-imports
        language: system
        types: [python]
        pass_filenames: false
      - id: manual
        name: the manual's links, and the lock file
        entry: .venv/bin/pytest --quiet tests/test_manual.py tests/runtime/test_lock.py
        language: system
        files: \.md$|^pyproject\.toml$|^requirements\.lock$
        pass_filenames: false
