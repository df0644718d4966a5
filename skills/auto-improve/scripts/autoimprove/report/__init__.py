"""What a run looks like to a person or an assistant: on the screen, in files and in a commit."""
