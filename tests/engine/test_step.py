import pytest

from roadmark.pipelines.config.loading import load_config
from roadmark.pipelines.models.builder import build_model, describe_model
from roadmark.pipelines.training.optimizers import build_update_rule


@pytest.fixture(scope="module")
def variables():
    config = load_config("mask_rcnn_inception_v2").model
    return build_model(config, describe_model(config, ["a"])).network.trainable_variables


def trained(variables, options):
    rule = build_update_rule(load_config("mask_rcnn_inception_v2", f"train_config {{ {options} }}"))
    return rule.trained_among(variables)


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("", 222),
        ("freeze_variables: ''", 222),
        ("freeze_variables: 'FeatureExtractor'", 222 - 208),
        ("freeze_variables: ['^FirstStageFeature', '.*SecondStageFeature.*']", 14),
        ("update_trainable_variables: 'ClassPredictor'", 4),
        ("update_trainable_variables: 'ClassPredictor' freeze_variables: 'biases:0$'", 2),
    ],
)
def test_patterns_are_searched_for_in_names_as_the_api_does(variables, options, count):
    assert len(trained(variables, options)) == count


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("freeze_variables: ['FeatureExtractor', 'Mobilenet']", "'Mobilenet' matches no.*FirstStageFeatureExtractor"),
        ("update_trainable_variables: ['ClassPredictor', 'head']", "'head' matches no trainable variable"),
        ("freeze_variables: '*Conv'", "not a regular expression"),
        ("freeze_variables: '.*'", "nothing to train"),
    ],
)
def test_a_pattern_that_cannot_be_meant_is_refused(variables, options, cause):
    with pytest.raises(ValueError, match=cause):
        trained(variables, options)
