"""Files in and out: images, video, tables, times and output folders."""
