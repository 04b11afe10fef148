"""SSD as the trainer and the exporter see it."""

from roadmark.core.markings import Marking, Size
from roadmark.nets import imagenet
from roadmark.nets.backbones import mobilenet_v2
from roadmark.nets.model_garden import box_ops
from roadmark.nets.tensorflow import Tensors, tf
from roadmark.nets.weights import Arrays, read_arrays
from roadmark.pipelines.models.boxes.anchors import ssd_anchor_boxes
from roadmark.pipelines.models.boxes.base import BoxModel
from roadmark.pipelines.models.boxes.postprocessing import class_scores, suppress
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.ssd.decoder import SsdDecoder
from roadmark.pipelines.models.ssd.extractors import BACKBONES, FeatureExtractor
from roadmark.pipelines.models.ssd.loss import SsdLoss
from roadmark.pipelines.models.ssd.predictors import BoxPredictor

# A score of 6e-6. Trained logits fall to -200, and int8 would leave only a few levels for the scores that matter.
_LOWEST_LOGIT = -12.0


class Ssd(BoxModel):
    runs_on_litert = True

    def __init__(
        self,
        info: ModelInfo,
        decoder: SsdDecoder,
        extractor: FeatureExtractor,
        predictor: BoxPredictor,
        loss: SsdLoss,
        bfloat16: bool,
    ) -> None:
        self._decoder = decoder
        super().__init__(info, self._decoder.suppression.total, bfloat16)
        self._extractor = extractor
        self._predictor = predictor
        self._loss = loss
        self._anchors = ssd_anchor_boxes(self._decoder.anchors, info.view.size)
        self._forward(tf.zeros([1, 64, 64, 3]))

    def targets(self, markings: list[Marking], size: Size) -> Arrays:
        if size != self._info.view.size:  # its anchors are laid out for one size
            raise ValueError("random_window changes the input's size, which SSD cannot take; use random_strips")
        return super().targets(markings, size)

    def losses(self, batch: Tensors) -> Tensors:
        outputs = self._forward(tf.cast(batch["images"], tf.float32), batch["seeds"][0])
        terms = self._loss(outputs, tf.constant(self._anchors), batch)
        return terms | {"regularization": self.network.regularization_loss()}

    def predict(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        is_sigmoid = self._decoder.suppression.score_converter == "SIGMOID"
        return self._forward(pixels, floor=_LOWEST_LOGIT * self._decoder.suppression.logit_scale * is_sigmoid)

    def detect(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        outputs, settings = self._forward(pixels), self._decoder.suppression
        scales = list(self._decoder.box_scales)
        boxes = box_ops.decode_boxes(outputs["box_encodings"][0], tf.constant(self._anchors), scales)
        return suppress(boxes[:, None], class_scores(outputs["class_logits"][0], settings), settings, min_score)

    def load_imagenet(self, arrays: Arrays | None) -> None:
        if BACKBONES[self._extractor.backbone][0] != mobilenet_v2.SCOPE or self._extractor.depth_multiplier != 1:
            raise ValueError(imagenet.NONE_PUBLISHED)
        arrays = arrays or read_arrays(imagenet.download(mobilenet_v2.IMAGENET_REPOSITORY))[0]
        self.fine_tune_from(mobilenet_v2.from_timm(arrays), ())

    def _depends_on_classes(self, weight_name: str) -> bool:
        return "/ClassPredictor/" in weight_name

    def _forward(self, pixels: tf.Tensor, seed: tf.Tensor | None = None, floor: float = 0.0) -> Tensors:
        """A `seed` means training."""
        images = tf.cast(pixels * (2 / 255) - 1, self._dtype)
        maps = self._extractor(self.network, images, len(self._predictor.boxes_per_cell), training=seed is not None)
        return self._predictor(self.network, maps, seed, floor)
