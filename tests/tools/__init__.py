"""Tests of the build, on kernels of a few lines."""
