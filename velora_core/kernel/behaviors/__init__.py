"""What acts on bodies before a step: keyframes, input, fields, water, air and wheels."""
