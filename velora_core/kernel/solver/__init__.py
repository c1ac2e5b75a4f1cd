"""Runs the constraint solver over the islands: jobs, rounds, substeps and their adaptive count."""
