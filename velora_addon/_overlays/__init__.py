"""What the viewport shows of a simulation, and the lines that scripts draw."""
