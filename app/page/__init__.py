"""The Debug page: its fixed frame, and the parts that are drawn into it from a workbench."""
