"""paint_net: segments paint and takes each connected piece as a marking."""
