"""An ordered list of decision rules."""
