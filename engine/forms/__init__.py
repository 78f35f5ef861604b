"""Properties that are made without writing VNN-LIB: robustness around an input, or ranges and conditions."""
