"""Which of the Object Detection API's models a config is for. Another is named before any of its fields is read."""

import re

# By `feature_extractor`'s type.
IMPLEMENTED = (
    *("ssd_mobilenet_v1", "ssd_mobilenet_v2", "ssd_mobilenet_v2_keras", "ssd_mobilenet_v2_fpn_keras"),
    *("ssd_inception_v2", "faster_rcnn_inception_v2", "faster_rcnn_resnet50", "faster_rcnn_resnet101"),
)
# The first pattern that fits another model's name gives the nearest one.
_NEAREST = {
    "rcnn.*resnet(50|_v1_50)": "faster_rcnn_resnet50",
    "rcnn.*(mobilenet|inception_v)": "faster_rcnn_inception_v2",
    "rcnn": "faster_rcnn_resnet101",
    "fpn|ppn|center_net|experimental": "ssd_mobilenet_v2_fpn_keras",
    "inception": "ssd_inception_v2",
    "mobilenet_v1": "ssd_mobilenet_v1",
    "": "ssd_mobilenet_v2",
}


def require_implemented(text: str) -> None:
    text = re.sub("#.*", "", text)
    architecture = re.search(r"\bmodel\s*:?\s*[{<]\s*(center_net|experimental_model)\b", text)
    extractor = re.search(r"""\btype\s*:\s*["']([^"'\n]{1,100})["']""", text)
    name = " with ".join(match[1] for match in (architecture, extractor) if match)
    is_rfcn = "rfcn_box_predictor" in text
    if is_rfcn or (name and name not in IMPLEMENTED):
        nearest = next(model for pattern, model in _NEAREST.items() if re.search(pattern, name))
        title = f"R-FCN ({name})" if is_rfcn else name
        raise ValueError(
            f"the model {title} is not implemented. The nearest is {nearest}; there are {', '.join(IMPLEMENTED)}"
        )
