"""The user's project: git, isolation, and frozen and private copies of it."""
