"""The tables, GIS files and page of a survey and of a register."""
