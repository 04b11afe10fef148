from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Pipeline(_message.Message):
    __slots__ = ("model", "train_config", "train_input_reader", "eval_config", "eval_input_reader")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TRAIN_CONFIG_FIELD_NUMBER: _ClassVar[int]
    TRAIN_INPUT_READER_FIELD_NUMBER: _ClassVar[int]
    EVAL_CONFIG_FIELD_NUMBER: _ClassVar[int]
    EVAL_INPUT_READER_FIELD_NUMBER: _ClassVar[int]
    model: Model
    train_config: TrainConfig
    train_input_reader: InputReader
    eval_config: EvalConfig
    eval_input_reader: InputReader
    def __init__(self, model: _Optional[_Union[Model, _Mapping]] = ..., train_config: _Optional[_Union[TrainConfig, _Mapping]] = ..., train_input_reader: _Optional[_Union[InputReader, _Mapping]] = ..., eval_config: _Optional[_Union[EvalConfig, _Mapping]] = ..., eval_input_reader: _Optional[_Union[InputReader, _Mapping]] = ...) -> None: ...

class Model(_message.Message):
    __slots__ = ("paint_net",)
    PAINT_NET_FIELD_NUMBER: _ClassVar[int]
    paint_net: PaintNet
    def __init__(self, paint_net: _Optional[_Union[PaintNet, _Mapping]] = ...) -> None: ...

class PaintNet(_message.Message):
    __slots__ = ("num_classes", "image_resizer", "band", "area_classes", "area_gap")
    NUM_CLASSES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    BAND_FIELD_NUMBER: _ClassVar[int]
    AREA_CLASSES_FIELD_NUMBER: _ClassVar[int]
    AREA_GAP_FIELD_NUMBER: _ClassVar[int]
    num_classes: int
    image_resizer: ImageResizer
    band: Band
    area_classes: _containers.RepeatedScalarFieldContainer[str]
    area_gap: float
    def __init__(self, num_classes: _Optional[int] = ..., image_resizer: _Optional[_Union[ImageResizer, _Mapping]] = ..., band: _Optional[_Union[Band, _Mapping]] = ..., area_classes: _Optional[_Iterable[str]] = ..., area_gap: _Optional[float] = ...) -> None: ...

class Band(_message.Message):
    __slots__ = ("top", "bottom")
    TOP_FIELD_NUMBER: _ClassVar[int]
    BOTTOM_FIELD_NUMBER: _ClassVar[int]
    top: float
    bottom: float
    def __init__(self, top: _Optional[float] = ..., bottom: _Optional[float] = ...) -> None: ...

class ImageResizer(_message.Message):
    __slots__ = ("fixed_shape_resizer",)
    FIXED_SHAPE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    fixed_shape_resizer: FixedShapeResizer
    def __init__(self, fixed_shape_resizer: _Optional[_Union[FixedShapeResizer, _Mapping]] = ...) -> None: ...

class FixedShapeResizer(_message.Message):
    __slots__ = ("height", "width")
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    height: int
    width: int
    def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ...) -> None: ...

class TrainConfig(_message.Message):
    __slots__ = ("batch_size", "num_steps", "optimizer", "gradient_clipping_by_norm", "fine_tune_checkpoint", "data_augmentation_options", "use_bfloat16", "repeat_factor_threshold", "seed")
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    NUM_STEPS_FIELD_NUMBER: _ClassVar[int]
    OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    GRADIENT_CLIPPING_BY_NORM_FIELD_NUMBER: _ClassVar[int]
    FINE_TUNE_CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    DATA_AUGMENTATION_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    USE_BFLOAT16_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FACTOR_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    batch_size: int
    num_steps: int
    optimizer: Optimizer
    gradient_clipping_by_norm: float
    fine_tune_checkpoint: str
    data_augmentation_options: _containers.RepeatedCompositeFieldContainer[Augmentation]
    use_bfloat16: bool
    repeat_factor_threshold: float
    seed: int
    def __init__(self, batch_size: _Optional[int] = ..., num_steps: _Optional[int] = ..., optimizer: _Optional[_Union[Optimizer, _Mapping]] = ..., gradient_clipping_by_norm: _Optional[float] = ..., fine_tune_checkpoint: _Optional[str] = ..., data_augmentation_options: _Optional[_Iterable[_Union[Augmentation, _Mapping]]] = ..., use_bfloat16: bool = ..., repeat_factor_threshold: _Optional[float] = ..., seed: _Optional[int] = ...) -> None: ...

class Optimizer(_message.Message):
    __slots__ = ("adam_optimizer",)
    ADAM_OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    adam_optimizer: AdamOptimizer
    def __init__(self, adam_optimizer: _Optional[_Union[AdamOptimizer, _Mapping]] = ...) -> None: ...

class AdamOptimizer(_message.Message):
    __slots__ = ("learning_rate", "epsilon", "weight_decay")
    LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_DECAY_FIELD_NUMBER: _ClassVar[int]
    learning_rate: LearningRate
    epsilon: float
    weight_decay: float
    def __init__(self, learning_rate: _Optional[_Union[LearningRate, _Mapping]] = ..., epsilon: _Optional[float] = ..., weight_decay: _Optional[float] = ...) -> None: ...

class LearningRate(_message.Message):
    __slots__ = ("constant_learning_rate", "cosine_decay_learning_rate")
    CONSTANT_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    COSINE_DECAY_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    constant_learning_rate: ConstantLearningRate
    cosine_decay_learning_rate: CosineDecayLearningRate
    def __init__(self, constant_learning_rate: _Optional[_Union[ConstantLearningRate, _Mapping]] = ..., cosine_decay_learning_rate: _Optional[_Union[CosineDecayLearningRate, _Mapping]] = ...) -> None: ...

class ConstantLearningRate(_message.Message):
    __slots__ = ("learning_rate",)
    LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    learning_rate: float
    def __init__(self, learning_rate: _Optional[float] = ...) -> None: ...

class CosineDecayLearningRate(_message.Message):
    __slots__ = ("learning_rate_base", "total_steps", "warmup_learning_rate", "warmup_steps", "hold_base_rate_steps")
    LEARNING_RATE_BASE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_STEPS_FIELD_NUMBER: _ClassVar[int]
    WARMUP_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    WARMUP_STEPS_FIELD_NUMBER: _ClassVar[int]
    HOLD_BASE_RATE_STEPS_FIELD_NUMBER: _ClassVar[int]
    learning_rate_base: float
    total_steps: int
    warmup_learning_rate: float
    warmup_steps: int
    hold_base_rate_steps: int
    def __init__(self, learning_rate_base: _Optional[float] = ..., total_steps: _Optional[int] = ..., warmup_learning_rate: _Optional[float] = ..., warmup_steps: _Optional[int] = ..., hold_base_rate_steps: _Optional[int] = ...) -> None: ...

class Augmentation(_message.Message):
    __slots__ = ("random_horizontal_flip", "random_affine", "random_adjust_brightness", "random_adjust_contrast", "random_adjust_saturation", "random_adjust_hue", "random_exposure")
    RANDOM_HORIZONTAL_FLIP_FIELD_NUMBER: _ClassVar[int]
    RANDOM_AFFINE_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_BRIGHTNESS_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_CONTRAST_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_SATURATION_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_HUE_FIELD_NUMBER: _ClassVar[int]
    RANDOM_EXPOSURE_FIELD_NUMBER: _ClassVar[int]
    random_horizontal_flip: RandomHorizontalFlip
    random_affine: RandomAffine
    random_adjust_brightness: RandomAdjustBrightness
    random_adjust_contrast: RandomAdjustContrast
    random_adjust_saturation: RandomAdjustSaturation
    random_adjust_hue: RandomAdjustHue
    random_exposure: RandomExposure
    def __init__(self, random_horizontal_flip: _Optional[_Union[RandomHorizontalFlip, _Mapping]] = ..., random_affine: _Optional[_Union[RandomAffine, _Mapping]] = ..., random_adjust_brightness: _Optional[_Union[RandomAdjustBrightness, _Mapping]] = ..., random_adjust_contrast: _Optional[_Union[RandomAdjustContrast, _Mapping]] = ..., random_adjust_saturation: _Optional[_Union[RandomAdjustSaturation, _Mapping]] = ..., random_adjust_hue: _Optional[_Union[RandomAdjustHue, _Mapping]] = ..., random_exposure: _Optional[_Union[RandomExposure, _Mapping]] = ...) -> None: ...

class RandomHorizontalFlip(_message.Message):
    __slots__ = ("probability", "mirror")
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    MIRROR_FIELD_NUMBER: _ClassVar[int]
    probability: float
    mirror: _containers.RepeatedCompositeFieldContainer[MirrorPair]
    def __init__(self, probability: _Optional[float] = ..., mirror: _Optional[_Iterable[_Union[MirrorPair, _Mapping]]] = ...) -> None: ...

class MirrorPair(_message.Message):
    __slots__ = ("left", "right")
    LEFT_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    left: str
    right: str
    def __init__(self, left: _Optional[str] = ..., right: _Optional[str] = ...) -> None: ...

class RandomAffine(_message.Message):
    __slots__ = ("min_scale", "max_scale", "max_stretch", "max_shear", "max_tilt", "max_shift_x", "max_shift_y")
    MIN_SCALE_FIELD_NUMBER: _ClassVar[int]
    MAX_SCALE_FIELD_NUMBER: _ClassVar[int]
    MAX_STRETCH_FIELD_NUMBER: _ClassVar[int]
    MAX_SHEAR_FIELD_NUMBER: _ClassVar[int]
    MAX_TILT_FIELD_NUMBER: _ClassVar[int]
    MAX_SHIFT_X_FIELD_NUMBER: _ClassVar[int]
    MAX_SHIFT_Y_FIELD_NUMBER: _ClassVar[int]
    min_scale: float
    max_scale: float
    max_stretch: float
    max_shear: float
    max_tilt: float
    max_shift_x: float
    max_shift_y: float
    def __init__(self, min_scale: _Optional[float] = ..., max_scale: _Optional[float] = ..., max_stretch: _Optional[float] = ..., max_shear: _Optional[float] = ..., max_tilt: _Optional[float] = ..., max_shift_x: _Optional[float] = ..., max_shift_y: _Optional[float] = ...) -> None: ...

class RandomAdjustBrightness(_message.Message):
    __slots__ = ("max_delta",)
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    max_delta: float
    def __init__(self, max_delta: _Optional[float] = ...) -> None: ...

class RandomAdjustContrast(_message.Message):
    __slots__ = ("min_delta", "max_delta")
    MIN_DELTA_FIELD_NUMBER: _ClassVar[int]
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    min_delta: float
    max_delta: float
    def __init__(self, min_delta: _Optional[float] = ..., max_delta: _Optional[float] = ...) -> None: ...

class RandomAdjustSaturation(_message.Message):
    __slots__ = ("min_delta", "max_delta")
    MIN_DELTA_FIELD_NUMBER: _ClassVar[int]
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    min_delta: float
    max_delta: float
    def __init__(self, min_delta: _Optional[float] = ..., max_delta: _Optional[float] = ...) -> None: ...

class RandomAdjustHue(_message.Message):
    __slots__ = ("max_delta",)
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    max_delta: float
    def __init__(self, max_delta: _Optional[float] = ...) -> None: ...

class RandomExposure(_message.Message):
    __slots__ = ("max_gamma", "max_gain", "max_colour_cast")
    MAX_GAMMA_FIELD_NUMBER: _ClassVar[int]
    MAX_GAIN_FIELD_NUMBER: _ClassVar[int]
    MAX_COLOUR_CAST_FIELD_NUMBER: _ClassVar[int]
    max_gamma: float
    max_gain: float
    max_colour_cast: float
    def __init__(self, max_gamma: _Optional[float] = ..., max_gain: _Optional[float] = ..., max_colour_cast: _Optional[float] = ...) -> None: ...

class InputReader(_message.Message):
    __slots__ = ("tf_record_input_reader", "label_map_path")
    TF_RECORD_INPUT_READER_FIELD_NUMBER: _ClassVar[int]
    LABEL_MAP_PATH_FIELD_NUMBER: _ClassVar[int]
    tf_record_input_reader: TfRecordInputReader
    label_map_path: str
    def __init__(self, tf_record_input_reader: _Optional[_Union[TfRecordInputReader, _Mapping]] = ..., label_map_path: _Optional[str] = ...) -> None: ...

class TfRecordInputReader(_message.Message):
    __slots__ = ("input_path",)
    INPUT_PATH_FIELD_NUMBER: _ClassVar[int]
    input_path: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, input_path: _Optional[_Iterable[str]] = ...) -> None: ...

class EvalConfig(_message.Message):
    __slots__ = ("validation_share", "num_validations")
    VALIDATION_SHARE_FIELD_NUMBER: _ClassVar[int]
    NUM_VALIDATIONS_FIELD_NUMBER: _ClassVar[int]
    validation_share: float
    num_validations: int
    def __init__(self, validation_share: _Optional[float] = ..., num_validations: _Optional[int] = ...) -> None: ...
