"""SSD (Liu et al., 2016), as the Object Detection API defines it."""
