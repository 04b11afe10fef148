from roadmark.datasets.copies import scene_of as scene_of
