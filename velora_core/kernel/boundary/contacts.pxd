# Marks contacts.py as a kernel module; it exports nothing to the others.
