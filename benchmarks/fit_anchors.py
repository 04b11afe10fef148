"""Fits the shipped configs' anchors to a training split, by the mean IoU of each marking's best anchor.

python benchmarks/fit_anchors.py CEYMO/train
"""

import sys

import numpy as np
from scipy.optimize import differential_evolution

import roadmark
from roadmark.ipt.view import View
from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.models.boxes.anchors import SsdAnchors, centred_boxes, ssd_grid


def boxes_in(view, dataset):
    """Centres and sizes, (y, x) in the network's pixels."""
    corners = np.array(
        [
            [marking.polygon.min(axis=0), marking.polygon.max(axis=0)]
            for sample in dataset.samples()
            for marking in view.warp_markings(sample.annotation.markings, sample.annotation.size)[0]
        ]
    )[..., ::-1]
    return corners.mean(axis=1), corners[:, 1] - corners[:, 0]


def best_ious(boxes, shapes, base, stride, offset):
    centres, sizes = (values[:, None] for values in boxes)
    distance = np.abs((centres - offset + stride / 2) % stride - stride / 2)  # to the nearest anchor
    anchors = 2 * centred_boxes(shapes, (base, base))[:, 2:]
    shared = np.minimum((sizes + anchors) / 2 - distance, np.minimum(sizes, anchors)).clip(0).prod(axis=-1)
    return (shared / (sizes.prod(axis=-1) + anchors.prod(axis=-1) - shared)).max(axis=1)


def ssd_ious(boxes, anchors, size):
    strides = [np.divide(size[::-1], ssd_grid(layer, size)) for layer in range(6)]
    layers = zip(anchors.shapes_by_layer(), strides, strict=True)
    return np.max([best_ious(boxes, shapes, min(size), stride, stride / 2) for shapes, stride in layers], axis=0)


def grid_ious(boxes, scales, ratios, stride):
    return best_ious(boxes, [(scale, ratio) for ratio in ratios for scale in scales], 256, stride, 0)


def geometric_mean(ious):
    """It weighs the worst served markings most, which are the smallest."""
    return np.exp(np.log(ious + 1e-3).mean())


def fit(title, ious_of, scale_range, shipped, api_ious, mean=np.mean):
    scale_count, ratio_count = len(shipped.scales), len(shipped.aspect_ratios)

    def split(logs):
        return [tuple(np.sort(np.exp(part)).round(3).tolist()) for part in (logs[:scale_count], logs[scale_count:])]

    bounds = np.log([scale_range] * scale_count + [(0.2, 12)] * ratio_count)
    best = differential_evolution(
        lambda x: -mean(ious_of(*split(x))), bounds, popsize=5, maxiter=60, rng=0, polish=False
    ).x
    print(f"{title}: scales {split(best)[0]}, aspect ratios {split(best)[1]}")
    fitted, own = mean(ious_of(*split(best))), mean(ious_of(shipped.scales, shipped.aspect_ratios))
    print(f"  mean best IoU {fitted:.3f}; with the config's anchors {own:.3f}; with the API's {mean(api_ious):.3f}")


def fit_grid(name, dataset, mean=np.mean):
    """For the band, input size and stride of an R-CNN's config."""
    options = load_config(name).model.faster_rcnn
    shape, stride = options.image_resizer.fixed_shape_resizer, options.feature_extractor.first_stage_features_stride
    boxes = boxes_in(View.band(options.band.top, options.band.bottom, (shape.width, shape.height)), dataset)
    shipped = options.first_stage_anchor_generator.grid_anchor_generator
    api = grid_ious(boxes, (0.25, 0.5, 1, 2), (0.5, 1, 2), stride)
    fit(name, lambda scales, ratios: grid_ious(boxes, scales, ratios, stride), (0.03, 1.5), shipped, api, mean)


def fit_ssd(name, dataset, camera):
    """For the input size of an SSD's config."""
    options = load_config(name).model.ssd
    shape = options.image_resizer.fixed_shape_resizer
    boxes = boxes_in(camera.birds_eye(size := (shape.width, shape.height)), dataset)

    def ious_of(scales, ratios):
        return ssd_ious(boxes, SsdAnchors(scales, ratios, reduce_lowest_layer=False), size)

    api = SsdAnchors(tuple(np.linspace(0.2, 0.95, 6)), (1, 2, 0.5, 3, 1 / 3))
    fit(name, ious_of, (0.02, 1.2), options.anchor_generator.ssd_anchor_generator, ssd_ious(boxes, api, size))


if __name__ == "__main__":
    dataset = roadmark.load_dataset(sys.argv[1])
    camera = roadmark.calibrate(dataset)[0].camera
    for name in ("ssd_mobilenet_v1", "ssd_mobilenet_v1_short"):
        fit_ssd(name, dataset, camera)
    for name in ("mask_rcnn_inception_v2", "mask_rcnn_resnet50"):
        fit_grid(name, dataset)
    fit_grid("mask_rcnn_resnet50_short", dataset, geometric_mean)
