"""The settings of non-maximum suppression, which exports store."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suppression:
    score_threshold: float
    iou_threshold: float
    per_class: int  # at most this many detections
    total: int
    class_agnostic: bool = False  # each box keeps only its best class, and suppresses boxes of any class
    score_converter: str = "IDENTITY"  # or SIGMOID or SOFTMAX
    logit_scale: float = 1.0
