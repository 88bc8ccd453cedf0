@rem Install graslab, and run its quick tests. CONTRIBUTING.md lists the others.
@python "%~dp0environment.py" test "[dev]" -X utf8 -m pytest --numprocesses 2 --dist worksteal %*
