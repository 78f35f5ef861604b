"""The state of one browser tab and the work done for it. Plain Python: it runs without a server or a browser."""
