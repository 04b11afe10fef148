"""A SavedModel's default signature, which takes what the API's exports take."""

from collections.abc import Callable

from roadmark.nets.tensorflow import Tensors, tf
from roadmark.pipelines.models.base import DetectionModel


def _decode_image(encoded: tf.Tensor) -> tf.Tensor:
    return tf.ensure_shape(tf.io.decode_image(encoded, channels=3, expand_animations=False), [None, None, 3])


def _decode_example(serialized: tf.Tensor) -> tf.Tensor:
    features = tf.io.parse_single_example(serialized, {"image/encoded": tf.io.FixedLenFeature([], tf.string)})
    return _decode_image(features["image/encoded"])


INPUT_TYPES: dict[str, tuple[list[int | None], tf.DType, Callable[[tf.Tensor], tf.Tensor]]] = {
    "image_tensor": ([None, None, None, 3], tf.uint8, tf.identity),
    "float_image_tensor": ([None, None, None, 3], tf.float32, tf.identity),
    "encoded_image_string_tensor": ([None], tf.string, _decode_image),
    "tf_example": ([None], tf.string, _decode_example),
}


def serving_function(model: DetectionModel, input_type: str) -> Callable[[tf.Tensor], Tensors]:
    shape, dtype, to_image = INPUT_TYPES[input_type]
    serve_one = tf.function(
        lambda item: model.serve(tf.cast(to_image(item), tf.float32)),
        input_signature=[tf.TensorSpec(shape[1:], dtype)],
        autograph=False,
    )

    @tf.function(input_signature=[tf.TensorSpec(shape, dtype, "input_tensor")], autograph=False)
    def serve(input_tensor: tf.Tensor) -> Tensors:
        outputs = serve_one.get_concrete_function().structured_outputs
        signature = {name: tf.TensorSpec(output.shape) for name, output in outputs.items()}
        return tf.map_fn(serve_one, input_tensor, fn_output_signature=signature, parallel_iterations=1)

    return serve
