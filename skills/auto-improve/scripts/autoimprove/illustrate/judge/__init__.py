"""Yes/no checks of an image against a frozen style."""
