"""Where Python objects meet the kernel. Callers check every value; these only convert."""
