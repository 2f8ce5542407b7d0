"""The folder that `python -m libcaps.tensile` puts on PYTHONPATH."""
