"""The structs that make up a world. Declarations only."""
