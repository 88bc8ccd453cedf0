@rem Install graslab, and run one synthetic experiment from each chapter.
@python "%~dp0environment.py" demo "" -m graslab demo %*
