"""The state of one browser tab and the work done for it. It runs without a server or a browser."""
