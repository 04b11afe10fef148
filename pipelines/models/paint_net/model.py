"""paint_net as the trainer and the exporter see it."""

from collections.abc import Sequence

from roadmark.core.classes import class_key
from roadmark.core.markings import Marking, Size
from roadmark.core.tensorflow import tf
from roadmark.nets import imagenet
from roadmark.nets.learner import Tensors
from roadmark.nets.mobilenet_v4 import IMAGENET_REPOSITORY
from roadmark.nets.weights import Arrays, assign, name_of, read_arrays, values_of
from roadmark.pipelines.models.paint_net.layout import ClassLayers
from roadmark.pipelines.models.paint_net.loss import paint_net_losses
from roadmark.pipelines.models.paint_net.network import CLASS_HEAD, build_network
from roadmark.pipelines.models.paint_net.targets import build_targets


class PaintNet:
    runs_on_litert = True

    def __init__(self, size: Size, layers: ClassLayers) -> None:
        self.network = build_network(size, len(layers.classes))
        self._size = size
        self._layers = layers

    def targets(self, markings: list[Marking], size: Size) -> Arrays:
        return build_targets(markings, size, self._layers)

    def losses(self, batch: Tensors) -> Tensors:
        outputs = self.network(tf.cast(batch["images"], tf.float32), training=True)
        return paint_net_losses(outputs, batch, self._layers)

    def predict(self, pixels: tf.Tensor, min_score: tf.Tensor) -> Tensors:
        return {name: tf.cast(logits, tf.float32) for name, logits in self.network(pixels, training=False).items()}

    def serve(self, image: tf.Tensor) -> Tensors:
        outputs = self.predict(tf.image.resize(image[None], self._size[::-1]), tf.constant(0.0))
        return {name: logits[0] for name, logits in outputs.items()}

    def freeze(self) -> None:
        """Keras weights are saved as they are."""

    def load_imagenet(self, arrays: Arrays | None) -> None:
        arrays = arrays or read_arrays(imagenet.download(IMAGENET_REPOSITORY))[0]
        backbone = [weight for weight in self.network.weights if name_of(weight).startswith("backbone/")]
        assign(backbone, imagenet.from_timm(arrays))

    def fine_tune_from(self, arrays: Arrays, classes: Sequence[str]) -> None:
        known = {class_key(name): index for index, name in enumerate(classes)}
        head = values_of(self.network.get_layer(CLASS_HEAD).weights)
        # A class that both models have keeps its output; a new one starts afresh.
        for name in head.keys() & arrays.keys():
            for index, label in enumerate(self._layers.classes):
                if class_key(label) in known:
                    head[name][..., index] = arrays[name][..., known[class_key(label)]]
        assign(self.network.weights, arrays | head)
