"""Faster R-CNN and Mask R-CNN (Ren et al., 2015; He et al., 2017), as the Object Detection API defines them."""
