"""The live page. It reads the ledgers that the commands write, and adds nothing to them but feedback."""
