"""The types of joint, and the frames, limits and drives that describe them."""
