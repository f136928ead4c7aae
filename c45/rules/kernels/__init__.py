"""Serial kernels that take rows 64 at a time, as the bits of a word."""
