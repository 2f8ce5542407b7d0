"""A stand-in with the shape of classic Tensile."""
