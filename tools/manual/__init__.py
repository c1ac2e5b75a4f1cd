"""Makes the manual's generated pages, its pictures and its site."""
