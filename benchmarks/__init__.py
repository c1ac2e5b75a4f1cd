"""Speed and quality measurements. docs/performance.md has the method and the results."""
