"""Lines of text for an order."""
