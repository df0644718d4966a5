"""Where candidates come from when no one is at the keyboard."""
