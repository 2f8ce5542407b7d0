from .Base import TensileInstructions  # noqa: F401
