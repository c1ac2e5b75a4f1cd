"""From a pose track to ordinary keyframes, and back."""
