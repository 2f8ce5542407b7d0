LIBRARY_PLACES: tuple[str, ...]
