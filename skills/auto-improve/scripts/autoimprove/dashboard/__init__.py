"""The live page. It reads the ledgers that the commands write, and steers a run only as the commands can."""
