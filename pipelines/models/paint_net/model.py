"""paint_net as the trainer and the exporter see it."""

from collections.abc import Callable, Sequence
from functools import partial

from roadmark.core.markings import Marking, Size
from roadmark.nets import imagenet
from roadmark.nets.backbones.mobilenet_v4 import IMAGENET_REPOSITORY, TIMM_LAYERS
from roadmark.nets.tensorflow import Tensors, keras, tf
from roadmark.nets.weights import Arrays, Together, assign, name_of, read_arrays, values_of
from roadmark.pipelines.models.horizon.in_graph import band_of
from roadmark.pipelines.models.horizon.network import SCOPE, build_horizon_network, horizon_loss
from roadmark.pipelines.models.metadata import ModelInfo
from roadmark.pipelines.models.paint_net.decoder import PaintDecoder
from roadmark.pipelines.models.paint_net.in_graph.detections import GraphDecoder
from roadmark.pipelines.models.paint_net.layout import SYMBOLS
from roadmark.pipelines.models.paint_net.learning.loss import paint_net_losses, verifier_loss
from roadmark.pipelines.models.paint_net.learning.mining import mine_crops
from roadmark.pipelines.models.paint_net.learning.targets import build_targets
from roadmark.pipelines.models.paint_net.network import CLASS_HEAD, VERDICT_HEAD, build_network, build_verifier
from roadmark.pipelines.models.resampling import size_of, window
from roadmark.runtime.conversion import frozen


class PaintNet:
    runs_on_litert = True

    def __init__(self, info: ModelInfo, decoder: PaintDecoder, freezes_norms: bool) -> None:
        layers = decoder.layers(info.classes)
        self._finder = build_network(layers)
        self._verifier = build_verifier(len(layers.classes)) if decoder.verifier else None
        self._horizon = build_horizon_network() if decoder.has_horizon else None
        networks = [self._finder, *filter(None, [self._verifier, self._horizon])]
        self._norms = [
            each for network in networks for each in network.layers if isinstance(each, keras.layers.BatchNormalization)
        ]
        if freezes_norms:
            self.freeze_statistics()  # before the variables are listed, so scales and offsets are frozen too
        self.network = Together(networks)
        named = {"predict": self._finder, "verify": self._verifier, "look": self._horizon}
        self._networks: dict[str, Callable[[tf.Tensor], Tensors]] = {
            name: partial(_infer, network) for name, network in named.items()
        }
        self._info, self._decoder, self._layers = info, decoder, layers

    def targets(self, markings: list[Marking], size: Size) -> Arrays:
        return build_targets(markings, size, self._layers)

    def losses(self, batch: Tensors) -> Tensors:
        outputs = self._finder(tf.cast(batch["images"], tf.float32), training=True)
        losses = paint_net_losses(outputs, batch, self._layers)
        if self._verifier:
            paint = tf.stop_gradient(tf.cast(outputs["paint"][..., SYMBOLS], tf.float32))
            sources = [batch["images"], paint, batch["symbols"], batch["objects/class_index"], batch["seeds"]]
            mine = partial(mine_crops, no_marking=len(self._layers.classes))
            crops, labels = tf.numpy_function(mine, sources, [tf.uint8, tf.int32], stateful=False)
            crops = tf.cast(tf.ensure_shape(crops, self._verifier.input_shape), tf.float32)
            verdicts = self._verifier(crops, training=True)["verdict"]
            losses["verifier"] = verifier_loss(verdicts, tf.ensure_shape(labels, [None]))
        if self._horizon:
            outputs = self._horizon(tf.cast(batch["thumbnails"], tf.float32), training=True)
            losses["horizon"] = horizon_loss(outputs, batch)
        return losses

    def predict(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        return self._networks["predict"](pixels)

    def verify(self, crops: tf.Tensor) -> Tensors:
        return self._networks["verify"](crops)

    def look(self, thumbnails: tf.Tensor) -> Tensors:
        return self._networks["look"](thumbnails)

    def serve(self, image: tf.Tensor) -> Tensors:
        outputs = self.predict(tf.image.resize(image[None], self._info.view.size[::-1]), tf.constant(0.0))
        return {name: logits[0] for name, logits in outputs.items()}

    def detect_in_frame(self, frame: tf.Tensor) -> Tensors:
        info, extent = self._info, size_of(frame)
        if self._horizon:
            start, end = band_of(frame, self.look, info.view.size)
        else:
            start, end = (extent * corner for corner in zip((0, 1), info.band, strict=True))
        image = window(frame, start, end, info.view.size)
        maps = {name: logits[0] for name, logits in self.predict(image[None], tf.constant(0.0)).items()}
        verify = self.verify if self._verifier else None
        detections = GraphDecoder(self._decoder, self._layers, len(info.classes), info.threshold, verify)(image, maps)
        low, span = (tf.gather(corner / extent, [1, 0, 1, 0]) for corner in (start, end - start))
        is_found = tf.cast(detections["detection_scores"] > 0, tf.float32)[:, None]
        boxes = tf.clip_by_value(low + detections["detection_boxes"] * span, 0, 1) * is_found
        return detections | {"detection_boxes": boxes}

    def freeze_statistics(self) -> None:
        for norm in self._norms:
            norm.trainable = False

    def freeze(self) -> None:
        for signature in self._info.signatures:
            self._networks[signature.name] = frozen(self._networks[signature.name], signature)

    def load_imagenet(self, arrays: Arrays | None) -> None:
        arrays = arrays or read_arrays(imagenet.download(IMAGENET_REPOSITORY))[0]
        backbones = [weight for weight in self.network.weights if "backbone/" in name_of(weight)]
        assign(backbones, _for_both_backbones(imagenet.from_timm(arrays, TIMM_LAYERS)))

    def fine_tune_from(self, arrays: Arrays, classes: Sequence[str]) -> None:
        own = values_of(self.network.weights)
        heads = {name: array for name, array in own.items() if name.startswith((CLASS_HEAD, VERDICT_HEAD))}
        # A class that both models have keeps its output; a new one starts afresh, and so does any new part.
        for name in heads.keys() & arrays.keys():
            for index, label in enumerate(self._layers.classes):
                if label in classes:
                    heads[name][..., index] = arrays[name][..., classes.index(label)]
            if name.startswith(VERDICT_HEAD):
                heads[name][..., -1] = arrays[name][..., -1]
        fresh = {name: array for name, array in own.items() if not name.startswith("backbone/")}
        assign(self.network.weights, fresh | _for_both_backbones(arrays) | heads)


def _for_both_backbones(arrays: Arrays) -> Arrays:
    """A horizon network that has no weights of its own starts from the main one's."""
    return {SCOPE + name: array for name, array in arrays.items() if name.startswith("backbone/")} | arrays


def _infer(network: keras.Model, pixels: tf.Tensor) -> Tensors:
    return {name: tf.cast(logits, tf.float32) for name, logits in network(pixels, training=False).items()}
