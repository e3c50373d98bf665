"""An evolved parallel program, and its export as assembly and C."""
