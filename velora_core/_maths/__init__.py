"""Geometry for programs' own use. The kernel does the work; this checks what goes in."""
