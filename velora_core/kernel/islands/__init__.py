"""Islands: finding them, putting them to sleep, splitting large ones, and graph colouring."""
