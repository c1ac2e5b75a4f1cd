"""Files that released versions saved, and the script that makes them."""
