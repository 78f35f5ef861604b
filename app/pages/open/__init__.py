"""The Open dialog, in which files and forms become a problem."""
