"""What the `velora` command does. The extension leaves this package out."""
