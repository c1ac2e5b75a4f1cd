"""Cuts a solid into the cells of a Voronoi diagram."""
