"""Augmentation that changes the paint itself.

A dashcam image holds one or two markings, of one country, and few lines that resemble them. With more of each in every
image, a short run learns faint paint and foreign shapes, and learns that a dash is no arrow.
"""
