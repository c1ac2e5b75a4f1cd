"""What a .blend stores: the user's settings and the add-on's internal state."""
