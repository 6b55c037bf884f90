"""Takes real bugs through lcdl's coding loop."""
