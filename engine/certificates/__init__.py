"""Making certificates from traces, and opening the files that `checker` is given. Nothing here is trusted."""
