"""Faster R-CNN, which is Mask R-CNN when it has a mask head, as the trainer and the exporter see it."""

from dataclasses import dataclass

from roadmark.nets.model_garden import box_ops
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.nets.weights import Arrays
from roadmark.pipelines.models.boxes.base import BoxModel
from roadmark.pipelines.models.boxes.postprocessing import class_scores, suppress
from roadmark.pipelines.models.boxes.suppression import Suppression
from roadmark.pipelines.models.faster_rcnn.backbones import Backbone
from roadmark.pipelines.models.faster_rcnn.heads import SCOPE, BoxHead, MaskHead, RegionPooling, at_least_one
from roadmark.pipelines.models.faster_rcnn.proposals import ProposalLoss, ProposalNetwork, ProposalSelection
from roadmark.pipelines.models.faster_rcnn.region_loss import ASSIGNER, RegionLoss, Regions
from roadmark.pipelines.models.metadata import ModelInfo


@dataclass(frozen=True)
class Stages:
    backbone: Backbone
    propose: ProposalNetwork
    select: ProposalSelection
    pool: RegionPooling
    box_head: BoxHead
    suppression: Suppression
    mask_head: MaskHead | None


class FasterRcnn(BoxModel):
    runs_on_litert = False  # LiteRT has no crop-and-resize, and no batches whose size depends on the image

    def __init__(
        self, info: ModelInfo, stages: Stages, proposal_loss: ProposalLoss, region_loss: RegionLoss, bfloat16: bool
    ) -> None:
        super().__init__(info, stages.suppression.total, bfloat16)
        self._learns_masks = stages.mask_head is not None
        self._stages = stages
        self._proposal_loss = proposal_loss
        self._region_loss = region_loss
        blank = tf.zeros([1, 64, 64, 3])
        tf.function(lambda: self.detect(blank, tf.constant(0.0)), autograph=False).get_concrete_function()

    def detect(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        stages, extent = self._stages, _extent_of(pixels)
        features = stages.backbone.trunk(self.network, pixels, self._dtype, training=False)
        proposals = stages.select(stages.propose(self.network, features, extent, training=False), 0, extent) / extent
        encodings, logits = stages.box_head(self.network, self._region_features(features, proposals), None)
        encodings, logits = (values[: tf.shape(proposals)[0]] for values in (encodings, logits))
        boxes = box_ops.decode_boxes(encodings, proposals[:, None], list(ASSIGNER.box_scales))
        detections = suppress(boxes, class_scores(logits, stages.suppression), stages.suppression, min_score)
        if head := stages.mask_head:  # only for the detections that are kept
            # The API's edge of 1 is rounded like this. Just beyond it, a crop's last row would be empty.
            kept = tf.minimum(detections["detection_boxes"], extent * (1 / extent))
            classes = tf.cast(detections["detection_classes"], tf.int32)
            detections["detection_masks"] = tf.cond(
                tf.size(classes) > 0,
                lambda: tf.sigmoid(head(self.network, self._region_features(features, kept), classes, training=False)),
                lambda: tf.zeros([0, *head.shape]),
            )
        return detections

    def predict(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        return {name: values[None] for name, values in self.detect(pixels, min_score).items()}

    def losses(self, batch: Tensors) -> Tensors:
        stages, pixels = self._stages, tf.cast(batch["images"], tf.float32)
        extent, images = _extent_of(pixels), range(pixels.shape[0])
        features = stages.backbone.trunk(self.network, pixels, self._dtype, training=True)
        candidates = stages.propose(self.network, features, extent, training=True)
        proposal_losses, samples = [], []
        for image in images:
            proposal_losses.append(self._proposal_loss(candidates, image, batch, extent))
            proposals = stages.select(candidates, image, extent) / extent
            samples.append(self._region_loss.sample(at_least_one(proposals), image, batch, batch["seeds"][image] + 1))
        regions = Regions(*(tf.concat(parts, axis=0) for parts in zip(*samples, strict=True)))
        pooled = stages.backbone.tail(self.network, stages.pool(features, regions.boxes, regions.images), training=True)
        terms = self._region_loss.box_losses(*stages.box_head(self.network, pooled, batch["seeds"][0]), regions)
        terms["proposal_localization"], terms["proposal_objectness"] = tf.unstack(
            tf.reduce_mean(proposal_losses, axis=0)
        )
        if stages.mask_head:
            # Only regions on an object have a mask to learn, so the head is spared the others.
            chosen = at_least_one(tf.where(regions.classes > 0)[:, 0])
            positives = Regions(*(tf.gather(values, chosen) for values in regions))
            logits = stages.mask_head(self.network, tf.gather(pooled, chosen), positives.classes, training=True)
            terms["mask"] = self._region_loss.mask_loss(logits, positives, batch)
        return terms | {"regularization": self.network.regularization_loss()}

    def freeze(self) -> None:
        super().freeze()
        self._region_features = tf.function(self._region_features, autograph=False)  # type: ignore[method-assign]

    def load_imagenet(self, arrays: Arrays | None) -> None:
        self.fine_tune_from(self._stages.backbone.imagenet_weights(arrays), ())

    def _depends_on_classes(self, weight_name: str) -> bool:
        head = self._stages.mask_head
        outputs = ["BoxEncodingPredictor", "ClassPredictor", *([head.layer_name(head.layer_count - 1)] if head else [])]
        return weight_name.startswith(tuple(f"{SCOPE}{layer}/" for layer in outputs))

    def _region_features(self, features: tf.Tensor, boxes: tf.Tensor) -> tf.Tensor:
        pooled = self._stages.pool.from_one_image(features, at_least_one(boxes))
        return self._stages.backbone.tail(self.network, pooled, training=False)


def _extent_of(pixels: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.tile(tf.shape(pixels)[1:3], [2]), tf.float32)
