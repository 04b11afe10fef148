import numpy as np
import pytest
from helpers import shape, write_json

from roadmark.retroreflection.io.labels import load_labels


@pytest.mark.parametrize(
    ("training", "held_out"),
    [
        (["train", "train_batch2"], ["dev", "eval", "testing", "Test_v2", "exam"]),
        (["monday", "friday"], ["validation", "friday_holdout"]),
    ],
)
def test_splits_go_by_the_same_names_as_for_markings(tmp_path, training, held_out):
    for folder in training + held_out:
        write_json(tmp_path / folder / "1.json", {"shapes": [shape("plate"), shape("marking")]})
        np.save(tmp_path / folder / "1.npy", np.ones((40, 40), np.float32))
    labels = load_labels(tmp_path)
    found = [{frame.path.parent.name for frame in frames} for frames in (labels.training, labels.held_out)]
    assert found == [set(training), set(held_out)]
