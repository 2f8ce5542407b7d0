"""A stand-in with the shape of TensileLite before rocisa."""
