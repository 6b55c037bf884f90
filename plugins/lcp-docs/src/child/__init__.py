"""Reports what only a running interpreter can see. Needs nothing but the standard library."""
