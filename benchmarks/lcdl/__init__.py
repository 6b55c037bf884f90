"""How well lcdl finds code."""
