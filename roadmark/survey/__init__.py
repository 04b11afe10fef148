"""Road surveys: from a drive to an inventory of markings and the stretches of line to repaint."""
