"""benchmarks/api_parity.py compares these models with the API's own."""

import numpy as np
import pytest
import reduced
from helpers import marking

from roadmark import RoadmarkError
from roadmark.nets.backbones import mobilenet_v2
from roadmark.nets.tensorflow import tf
from roadmark.nets.weights import values_of
from roadmark.pipelines.config.api_models import IMPLEMENTED
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.models.boxes.anchors import SsdAnchors, ssd_anchor_boxes
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.models.faster_rcnn import backbones
from roadmark.pipelines.models.ssd import extractors
from roadmark.pipelines.training.api_checkpoints import read_api_checkpoint
from roadmark.pipelines.training.keras_names import slim_name


def model_of(text):
    config = load_config("ssd_mobilenet_v1", reduced.SSD + text).model
    return build_model(config, describe_model(config, ["a", "b"]))


@pytest.mark.parametrize("text", [reduced.SSDLITE, reduced.FPNLITE], ids=["ssdlite", "fpnlite"])
def test_the_loss_reaches_the_stem_and_the_heads(text):
    model, rng = model_of(text), np.random.default_rng(0)
    targets = model.targets([marking("a", 20, 20, 60, 70)], (128, 128)) | {
        "objects/ignored_boxes": np.zeros((1, 4), "f")
    }
    batch = {name: tf.constant(np.stack([values] * 2)) for name, values in targets.items()}
    batch |= {"images": rng.integers(255, size=(2, 128, 128, 3), dtype=np.uint8), "seeds": tf.ones([2, 2], tf.int32)}
    variables = [each for each in model.network.trainable_variables if "/Conv/w" in each.name or "ClassPr" in each.name]
    with tf.GradientTape() as tape:
        loss = model.losses(batch)["classification"]
    assert all(np.abs(gradient).max() > 0 for gradient in tape.gradient(loss, variables)[:3])


def test_pyramid_anchors_are_centred_only_where_the_stride_divides_the_side():
    anchors = ssd_anchor_boxes(SsdAnchors((4, 4 * 2**0.5), (1, 2, 0.5), levels=(3, 4, 5, 6, 7)), (320, 320)) * 320
    assert len(anchors) == 12804
    assert anchors[0] == pytest.approx([-12, -12, 20, 20], abs=1e-3)
    assert anchors[-54] == pytest.approx([-256, -256, 256, 256], abs=1e-3)


@pytest.mark.parametrize(
    ("keras", "slim"),
    [
        ("bn_Conv1/moving_mean", "FeatureExtractor/MobilenetV2/Conv/BatchNorm/moving_mean"),
        ("model_3/block_12_depthwise/depthwise_kernel", "expanded_conv_12/depthwise/depthwise_weights"),
        ("x/layer_19_2_Conv2d_2_3x3_s2_512_depthwise_batchnorm/beta", "_3x3_s2_512_depthwise/BatchNorm/beta"),
        ("x/top_down/smoothing_2_depthwise_conv/pointwise_kernel", "fpn/smoothing_2/pointwise_weights"),
        ("BoxPredictor/ConvolutionalClassHead_4/ClassPredictor/bias", "BoxPredictor_4/ClassPredictor/biases"),
        (
            "x/PredictionTower/conv2d_1/BatchNorm/feature_3/gamma",
            "Predictor/PredictionTower/conv2d_1/BatchNorm/feature_3/gamma",
        ),
    ],
)
def test_keras_names(keras, slim):
    assert slim_name(keras).endswith(slim)


def test_an_object_based_checkpoint_is_read_by_its_variables_names(tmp_path):
    def saved(name):
        module = tf.Module()
        module.weights = [tf.Variable([[2.0]], name=name)]
        return tmp_path / tf.train.Checkpoint(model=module, step=tf.Variable(70)).save(str(tmp_path / name[:5]))

    arrays = read_api_checkpoint(saved("block_1_expand/kernel"))
    assert arrays == {"FeatureExtractor/MobilenetV2/expanded_conv_1/expand/weights": 2, "global_step": 70}
    with pytest.raises(RoadmarkError, match="checkpoint of another model"):
        read_api_checkpoint(saved("conv2_block1_1_conv/kernel"))


def test_timms_weights_give_timms_first_features():
    model, rng = (
        model_of(reduced.SSDLITE + "model { ssd { feature_extractor { depth_multiplier: 1 } } }"),
        np.random.default_rng(0),
    )
    own, arrays = values_of(model.network.weights), {}
    for layer, (conv, norm) in mobilenet_v2.timm_layers().items():
        scope = f"FeatureExtractor/MobilenetV2/{layer}"
        shape = own.get(f"{scope}/weights", own.get(f"{scope}/depthwise_weights")).shape
        shape = (shape[2], 1, *shape[:2]) if conv.endswith("dw") else (shape[3], shape[2], *shape[:2])
        arrays[f"{conv}.weight"] = rng.normal(size=shape)
        arrays |= {
            f"{norm}.{part}": rng.uniform(0.001, 1, shape[0])
            for part in ("weight", "bias", "running_mean", "running_var")
        }
    model.load_imagenet(arrays)
    stem = {
        name.rpartition("/")[2]: each for name, each in values_of(model.network.weights).items() if "/Conv/" in name
    }
    pixels = rng.uniform(0, 255, (3, 3, 3))
    theirs = np.einsum(
        "hwi,oihw->o", (pixels - [123.68, 116.779, 103.939]) / [58.395, 57.12, 57.375], arrays["conv_stem.weight"]
    )
    theirs = (theirs - arrays["bn1.running_mean"]) / np.sqrt(arrays["bn1.running_var"] + 1e-5) * arrays["bn1.weight"]
    ours = np.einsum("hwi,hwio->o", pixels / 127.5 - 1, stem["weights"]) - stem["moving_mean"]
    assert ours / np.sqrt(stem["moving_variance"] + 1e-3) * stem["gamma"] == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "named", "nearest"),
    [
        (
            "ssd { feature_extractor { bifpn {} type: 'ssd_efficientnet-b0_bifpn_keras' } }",
            "ssd_efficientnet-b0",
            "ssd_mobilenet_v2_fpn_keras",
        ),
        ("center_net { feature_extractor { type: 'hourglass_104' } }", "center_net", "ssd_mobilenet_v2_fpn_keras"),
        (
            "faster_rcnn { odd: 1 feature_extractor { type: 'faster_rcnn_nas' } }",
            "faster_rcnn_nas",
            "faster_rcnn_resnet101",
        ),
        (
            "faster_rcnn { rfcn_box_predictor {} feature_extractor { type: 'faster_rcnn_resnet50' } }",
            "R-FCN",
            "faster_rcnn_resnet50",
        ),
    ],
)
def test_another_model_is_refused_by_its_name(tmp_path, model, named, nearest):
    (path := tmp_path / "other.config").write_text(f"# type: 'ssd_mobilenet_v2'\nmodel {{ {model} }}")
    with pytest.raises(RoadmarkError, match=f"the model {named}.* The nearest is {nearest};"):
        load_config(path)


def test_the_list_of_models_is_whole():
    assert set(IMPLEMENTED) == {*extractors.BACKBONES, *backbones.BACKBONES}
