"""The subcommands of the `velora` command line. The Blender extension omits this package."""
