"""The original API's half of the benchmarks. It runs under that API's own Python 3.7 and TensorFlow 1.15.

api_side.py losses CONFIG CHECKPOINT BATCH.npz     prints the training losses on a fixed batch
api_side.py train CONFIG STEPS                     prints images a second and peak memory
api_side.py decode RECORD LABEL_MAP                prints what the API's decoder reads
"""

import json
import resource
import sys
import tempfile
import time

import numpy as np
import tensorflow.compat.v1 as tf
from object_detection import model_lib
from object_detection.builders import model_builder
from object_detection.data_decoders.tf_example_decoder import TfExampleDecoder
from object_detection.protos.input_reader_pb2 import PNG_MASKS
from object_detection.utils import config_util


def losses(config_path, checkpoint, batch_path):
    batch = np.load(batch_path)
    model = model_builder.build(config_util.get_configs_from_pipeline_file(config_path)["model"], is_training=True)
    images, shapes = model.preprocess(tf.constant(batch["images"], tf.float32))
    objects = [(index, slice(count)) for index, count in enumerate(batch["count"])]
    model.provide_groundtruth(
        [tf.constant(batch["objects/boxes"][rows]) for rows in objects],
        [tf.one_hot(batch["objects/classes"][rows] - 1, model.num_classes) for rows in objects],
        [tf.ones([count, *batch["images"].shape[1:3]]) for count in batch["count"]],
    )
    terms = model.loss(model.predict(images, shapes), shapes)
    terms = {name: value for name, value in terms.items() if "BoxClassifier" not in name}  # those are sampled at random
    terms["Loss/regularization_loss"] = tf.add_n([0.0, *model.regularization_losses()])
    with tf.Session() as session:
        tf.train.Saver().restore(session, checkpoint)
        return {name: float(value) for name, value in session.run(terms).items()}


class StepClock(tf.train.SessionRunHook):
    def __init__(self):
        self.times = []

    def after_run(self, run_context, run_values):
        self.times.append(time.time())


def train(config_path, steps):
    clock = StepClock()
    with tempfile.TemporaryDirectory() as folder:
        run_config = tf.estimator.RunConfig(folder, save_checkpoints_secs=None, save_summary_steps=0)
        parts = model_lib.create_estimator_and_inputs(run_config, pipeline_config_path=config_path)
        parts["estimator"].train(parts["train_input_fn"], hooks=[clock], steps=int(steps))
    batch_size = config_util.get_configs_from_pipeline_file(config_path)["train_config"].batch_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return {"images_per_second": batch_size / float(np.median(np.diff(clock.times))), "peak_gb": peak}


def decode(record, label_map):
    decoder = TfExampleDecoder(load_instance_masks=True, instance_mask_type=PNG_MASKS, label_map_proto_file=label_map)
    serialized = tf.placeholder(tf.string, [])
    tensors = decoder.decode(serialized)
    with tf.Session() as session:
        session.run(tf.tables_initializer())
        examples = (session.run(tensors, {serialized: each}) for each in tf.io.tf_record_iterator(record))
        return [
            {
                "shape": example["image"].shape,
                "classes": example["groundtruth_classes"].tolist(),
                "boxes": example["groundtruth_boxes"].tolist(),
                "mask_areas": example["groundtruth_instance_masks"].sum(axis=(1, 2)).tolist(),
            }
            for example in examples
        ]


if __name__ == "__main__":
    tf.logging.set_verbosity(tf.logging.ERROR)
    print(json.dumps({"losses": losses, "train": train, "decode": decode}[sys.argv[1]](*sys.argv[2:])))
