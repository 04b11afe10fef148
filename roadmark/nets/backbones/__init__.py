"""Networks that turn an image into features."""

# The functions of `classifiers.py`, each with the Hugging Face repository of its ImageNet weights.
# The table is here so that listing them needs no TensorFlow.
CLASSIFIERS = {
    "resnet18": "timm/resnet18.a1_in1k",
    "vgg16": "timm/vgg16.tv_in1k",
    "alexnet": None,
    "mobilenet": "timm/mobilenetv2_100.ra_in1k",
    "shufflenet": None,
}
