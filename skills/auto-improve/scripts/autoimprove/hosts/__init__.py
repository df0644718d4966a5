"""The places where the skills live: hooks for Claude Code, and copies in other repos."""
