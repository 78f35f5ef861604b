"""The store of one browser tab or notebook debugger, and the work done for it."""
