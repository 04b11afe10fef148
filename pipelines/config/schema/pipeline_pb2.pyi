from roadmark.pipelines.config.schema import model_pb2 as _model_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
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
    model: _model_pb2.Model
    train_config: TrainConfig
    train_input_reader: InputReader
    eval_config: EvalConfig
    eval_input_reader: InputReader
    def __init__(self, model: _Optional[_Union[_model_pb2.Model, _Mapping]] = ..., train_config: _Optional[_Union[TrainConfig, _Mapping]] = ..., train_input_reader: _Optional[_Union[InputReader, _Mapping]] = ..., eval_config: _Optional[_Union[EvalConfig, _Mapping]] = ..., eval_input_reader: _Optional[_Union[InputReader, _Mapping]] = ...) -> None: ...

class TrainConfig(_message.Message):
    __slots__ = ("batch_size", "num_steps", "optimizer", "gradient_clipping_by_norm", "fine_tune_checkpoint", "data_augmentation_options", "use_bfloat16", "repeat_factor_threshold", "seed", "load_all_detection_checkpoint_vars", "freeze_variables", "update_trainable_variables", "freeze_statistics_after", "fine_tune_checkpoint_type", "from_detection_checkpoint", "fine_tune_checkpoint_version", "max_number_of_boxes", "unpad_groundtruth_tensors", "sync_replicas", "replicas_to_aggregate", "startup_delay_steps", "batch_queue_capacity", "num_batch_queue_threads", "prefetch_queue_capacity", "keep_checkpoint_every_n_hours", "retain_original_images", "summarize_gradients", "run_fine_tune_checkpoint_dummy_computation", "add_regularization_loss", "bias_grad_multiplier", "merge_multiple_label_boxes", "use_multiclass_scores")
    class CheckpointVersion(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        UNKNOWN: _ClassVar[TrainConfig.CheckpointVersion]
        V1: _ClassVar[TrainConfig.CheckpointVersion]
        V2: _ClassVar[TrainConfig.CheckpointVersion]
    UNKNOWN: TrainConfig.CheckpointVersion
    V1: TrainConfig.CheckpointVersion
    V2: TrainConfig.CheckpointVersion
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    NUM_STEPS_FIELD_NUMBER: _ClassVar[int]
    OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    GRADIENT_CLIPPING_BY_NORM_FIELD_NUMBER: _ClassVar[int]
    FINE_TUNE_CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    DATA_AUGMENTATION_OPTIONS_FIELD_NUMBER: _ClassVar[int]
    USE_BFLOAT16_FIELD_NUMBER: _ClassVar[int]
    REPEAT_FACTOR_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    LOAD_ALL_DETECTION_CHECKPOINT_VARS_FIELD_NUMBER: _ClassVar[int]
    FREEZE_VARIABLES_FIELD_NUMBER: _ClassVar[int]
    UPDATE_TRAINABLE_VARIABLES_FIELD_NUMBER: _ClassVar[int]
    FREEZE_STATISTICS_AFTER_FIELD_NUMBER: _ClassVar[int]
    FINE_TUNE_CHECKPOINT_TYPE_FIELD_NUMBER: _ClassVar[int]
    FROM_DETECTION_CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    FINE_TUNE_CHECKPOINT_VERSION_FIELD_NUMBER: _ClassVar[int]
    MAX_NUMBER_OF_BOXES_FIELD_NUMBER: _ClassVar[int]
    UNPAD_GROUNDTRUTH_TENSORS_FIELD_NUMBER: _ClassVar[int]
    SYNC_REPLICAS_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_TO_AGGREGATE_FIELD_NUMBER: _ClassVar[int]
    STARTUP_DELAY_STEPS_FIELD_NUMBER: _ClassVar[int]
    BATCH_QUEUE_CAPACITY_FIELD_NUMBER: _ClassVar[int]
    NUM_BATCH_QUEUE_THREADS_FIELD_NUMBER: _ClassVar[int]
    PREFETCH_QUEUE_CAPACITY_FIELD_NUMBER: _ClassVar[int]
    KEEP_CHECKPOINT_EVERY_N_HOURS_FIELD_NUMBER: _ClassVar[int]
    RETAIN_ORIGINAL_IMAGES_FIELD_NUMBER: _ClassVar[int]
    SUMMARIZE_GRADIENTS_FIELD_NUMBER: _ClassVar[int]
    RUN_FINE_TUNE_CHECKPOINT_DUMMY_COMPUTATION_FIELD_NUMBER: _ClassVar[int]
    ADD_REGULARIZATION_LOSS_FIELD_NUMBER: _ClassVar[int]
    BIAS_GRAD_MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
    MERGE_MULTIPLE_LABEL_BOXES_FIELD_NUMBER: _ClassVar[int]
    USE_MULTICLASS_SCORES_FIELD_NUMBER: _ClassVar[int]
    batch_size: int
    num_steps: int
    optimizer: Optimizer
    gradient_clipping_by_norm: float
    fine_tune_checkpoint: str
    data_augmentation_options: _containers.RepeatedCompositeFieldContainer[Augmentation]
    use_bfloat16: bool
    repeat_factor_threshold: float
    seed: int
    load_all_detection_checkpoint_vars: bool
    freeze_variables: _containers.RepeatedScalarFieldContainer[str]
    update_trainable_variables: _containers.RepeatedScalarFieldContainer[str]
    freeze_statistics_after: float
    fine_tune_checkpoint_type: str
    from_detection_checkpoint: bool
    fine_tune_checkpoint_version: TrainConfig.CheckpointVersion
    max_number_of_boxes: int
    unpad_groundtruth_tensors: bool
    sync_replicas: bool
    replicas_to_aggregate: int
    startup_delay_steps: float
    batch_queue_capacity: int
    num_batch_queue_threads: int
    prefetch_queue_capacity: int
    keep_checkpoint_every_n_hours: float
    retain_original_images: bool
    summarize_gradients: bool
    run_fine_tune_checkpoint_dummy_computation: bool
    add_regularization_loss: bool
    bias_grad_multiplier: float
    merge_multiple_label_boxes: bool
    use_multiclass_scores: bool
    def __init__(self, batch_size: _Optional[int] = ..., num_steps: _Optional[int] = ..., optimizer: _Optional[_Union[Optimizer, _Mapping]] = ..., gradient_clipping_by_norm: _Optional[float] = ..., fine_tune_checkpoint: _Optional[str] = ..., data_augmentation_options: _Optional[_Iterable[_Union[Augmentation, _Mapping]]] = ..., use_bfloat16: bool = ..., repeat_factor_threshold: _Optional[float] = ..., seed: _Optional[int] = ..., load_all_detection_checkpoint_vars: bool = ..., freeze_variables: _Optional[_Iterable[str]] = ..., update_trainable_variables: _Optional[_Iterable[str]] = ..., freeze_statistics_after: _Optional[float] = ..., fine_tune_checkpoint_type: _Optional[str] = ..., from_detection_checkpoint: bool = ..., fine_tune_checkpoint_version: _Optional[_Union[TrainConfig.CheckpointVersion, str]] = ..., max_number_of_boxes: _Optional[int] = ..., unpad_groundtruth_tensors: bool = ..., sync_replicas: bool = ..., replicas_to_aggregate: _Optional[int] = ..., startup_delay_steps: _Optional[float] = ..., batch_queue_capacity: _Optional[int] = ..., num_batch_queue_threads: _Optional[int] = ..., prefetch_queue_capacity: _Optional[int] = ..., keep_checkpoint_every_n_hours: _Optional[float] = ..., retain_original_images: bool = ..., summarize_gradients: bool = ..., run_fine_tune_checkpoint_dummy_computation: bool = ..., add_regularization_loss: bool = ..., bias_grad_multiplier: _Optional[float] = ..., merge_multiple_label_boxes: bool = ..., use_multiclass_scores: bool = ...) -> None: ...

class Optimizer(_message.Message):
    __slots__ = ("adam_optimizer", "momentum_optimizer", "rms_prop_optimizer", "muon_optimizer", "use_moving_average", "moving_average_decay")
    class Adam(_message.Message):
        __slots__ = ("learning_rate", "epsilon", "weight_decay")
        LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        EPSILON_FIELD_NUMBER: _ClassVar[int]
        WEIGHT_DECAY_FIELD_NUMBER: _ClassVar[int]
        learning_rate: LearningRate
        epsilon: float
        weight_decay: float
        def __init__(self, learning_rate: _Optional[_Union[LearningRate, _Mapping]] = ..., epsilon: _Optional[float] = ..., weight_decay: _Optional[float] = ...) -> None: ...
    class Muon(_message.Message):
        __slots__ = ("learning_rate", "weight_decay")
        LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        WEIGHT_DECAY_FIELD_NUMBER: _ClassVar[int]
        learning_rate: LearningRate
        weight_decay: float
        def __init__(self, learning_rate: _Optional[_Union[LearningRate, _Mapping]] = ..., weight_decay: _Optional[float] = ...) -> None: ...
    class Momentum(_message.Message):
        __slots__ = ("learning_rate", "momentum_optimizer_value")
        LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        MOMENTUM_OPTIMIZER_VALUE_FIELD_NUMBER: _ClassVar[int]
        learning_rate: LearningRate
        momentum_optimizer_value: float
        def __init__(self, learning_rate: _Optional[_Union[LearningRate, _Mapping]] = ..., momentum_optimizer_value: _Optional[float] = ...) -> None: ...
    class RmsProp(_message.Message):
        __slots__ = ("learning_rate", "momentum_optimizer_value", "decay", "epsilon")
        LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        MOMENTUM_OPTIMIZER_VALUE_FIELD_NUMBER: _ClassVar[int]
        DECAY_FIELD_NUMBER: _ClassVar[int]
        EPSILON_FIELD_NUMBER: _ClassVar[int]
        learning_rate: LearningRate
        momentum_optimizer_value: float
        decay: float
        epsilon: float
        def __init__(self, learning_rate: _Optional[_Union[LearningRate, _Mapping]] = ..., momentum_optimizer_value: _Optional[float] = ..., decay: _Optional[float] = ..., epsilon: _Optional[float] = ...) -> None: ...
    ADAM_OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    MOMENTUM_OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    RMS_PROP_OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    MUON_OPTIMIZER_FIELD_NUMBER: _ClassVar[int]
    USE_MOVING_AVERAGE_FIELD_NUMBER: _ClassVar[int]
    MOVING_AVERAGE_DECAY_FIELD_NUMBER: _ClassVar[int]
    adam_optimizer: Optimizer.Adam
    momentum_optimizer: Optimizer.Momentum
    rms_prop_optimizer: Optimizer.RmsProp
    muon_optimizer: Optimizer.Muon
    use_moving_average: bool
    moving_average_decay: float
    def __init__(self, adam_optimizer: _Optional[_Union[Optimizer.Adam, _Mapping]] = ..., momentum_optimizer: _Optional[_Union[Optimizer.Momentum, _Mapping]] = ..., rms_prop_optimizer: _Optional[_Union[Optimizer.RmsProp, _Mapping]] = ..., muon_optimizer: _Optional[_Union[Optimizer.Muon, _Mapping]] = ..., use_moving_average: bool = ..., moving_average_decay: _Optional[float] = ...) -> None: ...

class LearningRate(_message.Message):
    __slots__ = ("constant_learning_rate", "cosine_decay_learning_rate", "exponential_decay_learning_rate", "manual_step_learning_rate")
    class Constant(_message.Message):
        __slots__ = ("learning_rate",)
        LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        learning_rate: float
        def __init__(self, learning_rate: _Optional[float] = ...) -> None: ...
    class CosineDecay(_message.Message):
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
    class ExponentialDecay(_message.Message):
        __slots__ = ("initial_learning_rate", "decay_steps", "decay_factor", "staircase", "burnin_learning_rate", "burnin_steps", "min_learning_rate")
        INITIAL_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        DECAY_STEPS_FIELD_NUMBER: _ClassVar[int]
        DECAY_FACTOR_FIELD_NUMBER: _ClassVar[int]
        STAIRCASE_FIELD_NUMBER: _ClassVar[int]
        BURNIN_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        BURNIN_STEPS_FIELD_NUMBER: _ClassVar[int]
        MIN_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        initial_learning_rate: float
        decay_steps: int
        decay_factor: float
        staircase: bool
        burnin_learning_rate: float
        burnin_steps: int
        min_learning_rate: float
        def __init__(self, initial_learning_rate: _Optional[float] = ..., decay_steps: _Optional[int] = ..., decay_factor: _Optional[float] = ..., staircase: bool = ..., burnin_learning_rate: _Optional[float] = ..., burnin_steps: _Optional[int] = ..., min_learning_rate: _Optional[float] = ...) -> None: ...
    class ManualStep(_message.Message):
        __slots__ = ("initial_learning_rate", "schedule", "warmup")
        class Step(_message.Message):
            __slots__ = ("step", "learning_rate")
            STEP_FIELD_NUMBER: _ClassVar[int]
            LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
            step: int
            learning_rate: float
            def __init__(self, step: _Optional[int] = ..., learning_rate: _Optional[float] = ...) -> None: ...
        INITIAL_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
        SCHEDULE_FIELD_NUMBER: _ClassVar[int]
        WARMUP_FIELD_NUMBER: _ClassVar[int]
        initial_learning_rate: float
        schedule: _containers.RepeatedCompositeFieldContainer[LearningRate.ManualStep.Step]
        warmup: bool
        def __init__(self, initial_learning_rate: _Optional[float] = ..., schedule: _Optional[_Iterable[_Union[LearningRate.ManualStep.Step, _Mapping]]] = ..., warmup: bool = ...) -> None: ...
    CONSTANT_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    COSINE_DECAY_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    EXPONENTIAL_DECAY_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    MANUAL_STEP_LEARNING_RATE_FIELD_NUMBER: _ClassVar[int]
    constant_learning_rate: LearningRate.Constant
    cosine_decay_learning_rate: LearningRate.CosineDecay
    exponential_decay_learning_rate: LearningRate.ExponentialDecay
    manual_step_learning_rate: LearningRate.ManualStep
    def __init__(self, constant_learning_rate: _Optional[_Union[LearningRate.Constant, _Mapping]] = ..., cosine_decay_learning_rate: _Optional[_Union[LearningRate.CosineDecay, _Mapping]] = ..., exponential_decay_learning_rate: _Optional[_Union[LearningRate.ExponentialDecay, _Mapping]] = ..., manual_step_learning_rate: _Optional[_Union[LearningRate.ManualStep, _Mapping]] = ...) -> None: ...

class Augmentation(_message.Message):
    __slots__ = ("random_horizontal_flip", "random_affine", "random_adjust_brightness", "random_adjust_contrast", "random_adjust_saturation", "random_adjust_hue", "random_exposure", "random_vertical_flip", "random_rotation90", "random_crop_image", "ssd_random_crop", "random_rgb_to_gray", "random_repaint", "random_shadows", "random_window", "random_blur", "random_strips")
    RANDOM_HORIZONTAL_FLIP_FIELD_NUMBER: _ClassVar[int]
    RANDOM_AFFINE_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_BRIGHTNESS_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_CONTRAST_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_SATURATION_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ADJUST_HUE_FIELD_NUMBER: _ClassVar[int]
    RANDOM_EXPOSURE_FIELD_NUMBER: _ClassVar[int]
    RANDOM_VERTICAL_FLIP_FIELD_NUMBER: _ClassVar[int]
    RANDOM_ROTATION90_FIELD_NUMBER: _ClassVar[int]
    RANDOM_CROP_IMAGE_FIELD_NUMBER: _ClassVar[int]
    SSD_RANDOM_CROP_FIELD_NUMBER: _ClassVar[int]
    RANDOM_RGB_TO_GRAY_FIELD_NUMBER: _ClassVar[int]
    RANDOM_REPAINT_FIELD_NUMBER: _ClassVar[int]
    RANDOM_SHADOWS_FIELD_NUMBER: _ClassVar[int]
    RANDOM_WINDOW_FIELD_NUMBER: _ClassVar[int]
    RANDOM_BLUR_FIELD_NUMBER: _ClassVar[int]
    RANDOM_STRIPS_FIELD_NUMBER: _ClassVar[int]
    random_horizontal_flip: RandomFlip
    random_affine: RandomAffine
    random_adjust_brightness: RandomAdjustBrightness
    random_adjust_contrast: RandomFactor
    random_adjust_saturation: RandomFactor
    random_adjust_hue: RandomAdjustHue
    random_exposure: RandomExposure
    random_vertical_flip: RandomFlip
    random_rotation90: RandomRotation90
    random_crop_image: RandomCrop
    ssd_random_crop: SsdRandomCrop
    random_rgb_to_gray: RandomRgbToGray
    random_repaint: RandomRepaint
    random_shadows: RandomShadows
    random_window: RandomWindow
    random_blur: RandomBlur
    random_strips: RandomStrips
    def __init__(self, random_horizontal_flip: _Optional[_Union[RandomFlip, _Mapping]] = ..., random_affine: _Optional[_Union[RandomAffine, _Mapping]] = ..., random_adjust_brightness: _Optional[_Union[RandomAdjustBrightness, _Mapping]] = ..., random_adjust_contrast: _Optional[_Union[RandomFactor, _Mapping]] = ..., random_adjust_saturation: _Optional[_Union[RandomFactor, _Mapping]] = ..., random_adjust_hue: _Optional[_Union[RandomAdjustHue, _Mapping]] = ..., random_exposure: _Optional[_Union[RandomExposure, _Mapping]] = ..., random_vertical_flip: _Optional[_Union[RandomFlip, _Mapping]] = ..., random_rotation90: _Optional[_Union[RandomRotation90, _Mapping]] = ..., random_crop_image: _Optional[_Union[RandomCrop, _Mapping]] = ..., ssd_random_crop: _Optional[_Union[SsdRandomCrop, _Mapping]] = ..., random_rgb_to_gray: _Optional[_Union[RandomRgbToGray, _Mapping]] = ..., random_repaint: _Optional[_Union[RandomRepaint, _Mapping]] = ..., random_shadows: _Optional[_Union[RandomShadows, _Mapping]] = ..., random_window: _Optional[_Union[RandomWindow, _Mapping]] = ..., random_blur: _Optional[_Union[RandomBlur, _Mapping]] = ..., random_strips: _Optional[_Union[RandomStrips, _Mapping]] = ...) -> None: ...

class RandomFlip(_message.Message):
    __slots__ = ("probability", "mirror", "keypoint_flip_permutation")
    class MirrorPair(_message.Message):
        __slots__ = ("left", "right")
        LEFT_FIELD_NUMBER: _ClassVar[int]
        RIGHT_FIELD_NUMBER: _ClassVar[int]
        left: str
        right: str
        def __init__(self, left: _Optional[str] = ..., right: _Optional[str] = ...) -> None: ...
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    MIRROR_FIELD_NUMBER: _ClassVar[int]
    KEYPOINT_FLIP_PERMUTATION_FIELD_NUMBER: _ClassVar[int]
    probability: float
    mirror: _containers.RepeatedCompositeFieldContainer[RandomFlip.MirrorPair]
    keypoint_flip_permutation: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, probability: _Optional[float] = ..., mirror: _Optional[_Iterable[_Union[RandomFlip.MirrorPair, _Mapping]]] = ..., keypoint_flip_permutation: _Optional[_Iterable[int]] = ...) -> None: ...

class RandomRotation90(_message.Message):
    __slots__ = ("probability",)
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    probability: float
    def __init__(self, probability: _Optional[float] = ...) -> None: ...

class RandomRgbToGray(_message.Message):
    __slots__ = ("probability",)
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    probability: float
    def __init__(self, probability: _Optional[float] = ...) -> None: ...

class RandomAffine(_message.Message):
    __slots__ = ("min_scale", "max_scale", "max_stretch", "max_shear", "max_tilt", "max_shift_x", "max_shift_y", "probability", "max_squash", "fixed_row")
    MIN_SCALE_FIELD_NUMBER: _ClassVar[int]
    MAX_SCALE_FIELD_NUMBER: _ClassVar[int]
    MAX_STRETCH_FIELD_NUMBER: _ClassVar[int]
    MAX_SHEAR_FIELD_NUMBER: _ClassVar[int]
    MAX_TILT_FIELD_NUMBER: _ClassVar[int]
    MAX_SHIFT_X_FIELD_NUMBER: _ClassVar[int]
    MAX_SHIFT_Y_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    MAX_SQUASH_FIELD_NUMBER: _ClassVar[int]
    FIXED_ROW_FIELD_NUMBER: _ClassVar[int]
    min_scale: float
    max_scale: float
    max_stretch: float
    max_shear: float
    max_tilt: float
    max_shift_x: float
    max_shift_y: float
    probability: float
    max_squash: float
    fixed_row: float
    def __init__(self, min_scale: _Optional[float] = ..., max_scale: _Optional[float] = ..., max_stretch: _Optional[float] = ..., max_shear: _Optional[float] = ..., max_tilt: _Optional[float] = ..., max_shift_x: _Optional[float] = ..., max_shift_y: _Optional[float] = ..., probability: _Optional[float] = ..., max_squash: _Optional[float] = ..., fixed_row: _Optional[float] = ...) -> None: ...

class RandomWindow(_message.Message):
    __slots__ = ("height",)
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    height: int
    def __init__(self, height: _Optional[int] = ...) -> None: ...

class RandomStrips(_message.Message):
    __slots__ = ("max_count",)
    MAX_COUNT_FIELD_NUMBER: _ClassVar[int]
    max_count: int
    def __init__(self, max_count: _Optional[int] = ...) -> None: ...

class RandomRepaint(_message.Message):
    __slots__ = ("max_pasted", "max_dashed_lines", "wear_probability", "max_drawn", "erase_probability", "new_lines_probability", "concrete_probability")
    MAX_PASTED_FIELD_NUMBER: _ClassVar[int]
    MAX_DASHED_LINES_FIELD_NUMBER: _ClassVar[int]
    WEAR_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    MAX_DRAWN_FIELD_NUMBER: _ClassVar[int]
    ERASE_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    NEW_LINES_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    CONCRETE_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    max_pasted: int
    max_dashed_lines: int
    wear_probability: float
    max_drawn: int
    erase_probability: float
    new_lines_probability: float
    concrete_probability: float
    def __init__(self, max_pasted: _Optional[int] = ..., max_dashed_lines: _Optional[int] = ..., wear_probability: _Optional[float] = ..., max_drawn: _Optional[int] = ..., erase_probability: _Optional[float] = ..., new_lines_probability: _Optional[float] = ..., concrete_probability: _Optional[float] = ...) -> None: ...

class RandomShadows(_message.Message):
    __slots__ = ("probability",)
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    probability: float
    def __init__(self, probability: _Optional[float] = ...) -> None: ...

class RandomBlur(_message.Message):
    __slots__ = ("probability", "sharpen_probability")
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    SHARPEN_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    probability: float
    sharpen_probability: float
    def __init__(self, probability: _Optional[float] = ..., sharpen_probability: _Optional[float] = ...) -> None: ...

class RandomCrop(_message.Message):
    __slots__ = ("min_object_covered", "min_aspect_ratio", "max_aspect_ratio", "min_area", "max_area", "overlap_thresh", "random_coef", "clip_boxes")
    MIN_OBJECT_COVERED_FIELD_NUMBER: _ClassVar[int]
    MIN_ASPECT_RATIO_FIELD_NUMBER: _ClassVar[int]
    MAX_ASPECT_RATIO_FIELD_NUMBER: _ClassVar[int]
    MIN_AREA_FIELD_NUMBER: _ClassVar[int]
    MAX_AREA_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_THRESH_FIELD_NUMBER: _ClassVar[int]
    RANDOM_COEF_FIELD_NUMBER: _ClassVar[int]
    CLIP_BOXES_FIELD_NUMBER: _ClassVar[int]
    min_object_covered: float
    min_aspect_ratio: float
    max_aspect_ratio: float
    min_area: float
    max_area: float
    overlap_thresh: float
    random_coef: float
    clip_boxes: bool
    def __init__(self, min_object_covered: _Optional[float] = ..., min_aspect_ratio: _Optional[float] = ..., max_aspect_ratio: _Optional[float] = ..., min_area: _Optional[float] = ..., max_area: _Optional[float] = ..., overlap_thresh: _Optional[float] = ..., random_coef: _Optional[float] = ..., clip_boxes: bool = ...) -> None: ...

class SsdRandomCrop(_message.Message):
    __slots__ = ("operations",)
    class Operation(_message.Message):
        __slots__ = ("min_object_covered", "min_aspect_ratio", "max_aspect_ratio", "min_area", "max_area", "overlap_thresh", "random_coef", "clip_boxes")
        MIN_OBJECT_COVERED_FIELD_NUMBER: _ClassVar[int]
        MIN_ASPECT_RATIO_FIELD_NUMBER: _ClassVar[int]
        MAX_ASPECT_RATIO_FIELD_NUMBER: _ClassVar[int]
        MIN_AREA_FIELD_NUMBER: _ClassVar[int]
        MAX_AREA_FIELD_NUMBER: _ClassVar[int]
        OVERLAP_THRESH_FIELD_NUMBER: _ClassVar[int]
        RANDOM_COEF_FIELD_NUMBER: _ClassVar[int]
        CLIP_BOXES_FIELD_NUMBER: _ClassVar[int]
        min_object_covered: float
        min_aspect_ratio: float
        max_aspect_ratio: float
        min_area: float
        max_area: float
        overlap_thresh: float
        random_coef: float
        clip_boxes: bool
        def __init__(self, min_object_covered: _Optional[float] = ..., min_aspect_ratio: _Optional[float] = ..., max_aspect_ratio: _Optional[float] = ..., min_area: _Optional[float] = ..., max_area: _Optional[float] = ..., overlap_thresh: _Optional[float] = ..., random_coef: _Optional[float] = ..., clip_boxes: bool = ...) -> None: ...
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    operations: _containers.RepeatedCompositeFieldContainer[SsdRandomCrop.Operation]
    def __init__(self, operations: _Optional[_Iterable[_Union[SsdRandomCrop.Operation, _Mapping]]] = ...) -> None: ...

class RandomAdjustBrightness(_message.Message):
    __slots__ = ("max_delta",)
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    max_delta: float
    def __init__(self, max_delta: _Optional[float] = ...) -> None: ...

class RandomAdjustHue(_message.Message):
    __slots__ = ("max_delta",)
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    max_delta: float
    def __init__(self, max_delta: _Optional[float] = ...) -> None: ...

class RandomFactor(_message.Message):
    __slots__ = ("min_delta", "max_delta")
    MIN_DELTA_FIELD_NUMBER: _ClassVar[int]
    MAX_DELTA_FIELD_NUMBER: _ClassVar[int]
    min_delta: float
    max_delta: float
    def __init__(self, min_delta: _Optional[float] = ..., max_delta: _Optional[float] = ...) -> None: ...

class RandomExposure(_message.Message):
    __slots__ = ("max_gamma", "max_gain", "max_colour_cast", "probability")
    MAX_GAMMA_FIELD_NUMBER: _ClassVar[int]
    MAX_GAIN_FIELD_NUMBER: _ClassVar[int]
    MAX_COLOUR_CAST_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    max_gamma: float
    max_gain: float
    max_colour_cast: float
    probability: float
    def __init__(self, max_gamma: _Optional[float] = ..., max_gain: _Optional[float] = ..., max_colour_cast: _Optional[float] = ..., probability: _Optional[float] = ...) -> None: ...

class InputReader(_message.Message):
    __slots__ = ("tf_record_input_reader", "label_map_path", "sample_1_of_n_examples", "view", "camera_path", "mirrored_copies", "load_instance_masks", "mask_type", "shuffle", "num_epochs", "num_readers", "shuffle_buffer_size", "filenames_shuffle_buffer_size", "queue_capacity", "min_after_dequeue", "read_block_length", "prefetch_size", "num_parallel_map_calls", "num_parallel_batches", "num_prefetch_batches", "max_number_of_boxes", "name", "use_display_name", "include_source_id", "drop_remainder", "num_additional_channels", "num_keypoints", "load_multiclass_scores")
    class View(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RAW: _ClassVar[InputReader.View]
        IPT: _ClassVar[InputReader.View]
    RAW: InputReader.View
    IPT: InputReader.View
    class MaskType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        DEFAULT: _ClassVar[InputReader.MaskType]
        NUMERICAL_MASKS: _ClassVar[InputReader.MaskType]
        PNG_MASKS: _ClassVar[InputReader.MaskType]
    DEFAULT: InputReader.MaskType
    NUMERICAL_MASKS: InputReader.MaskType
    PNG_MASKS: InputReader.MaskType
    class Records(_message.Message):
        __slots__ = ("input_path",)
        INPUT_PATH_FIELD_NUMBER: _ClassVar[int]
        input_path: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, input_path: _Optional[_Iterable[str]] = ...) -> None: ...
    TF_RECORD_INPUT_READER_FIELD_NUMBER: _ClassVar[int]
    LABEL_MAP_PATH_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_1_OF_N_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    VIEW_FIELD_NUMBER: _ClassVar[int]
    CAMERA_PATH_FIELD_NUMBER: _ClassVar[int]
    MIRRORED_COPIES_FIELD_NUMBER: _ClassVar[int]
    LOAD_INSTANCE_MASKS_FIELD_NUMBER: _ClassVar[int]
    MASK_TYPE_FIELD_NUMBER: _ClassVar[int]
    SHUFFLE_FIELD_NUMBER: _ClassVar[int]
    NUM_EPOCHS_FIELD_NUMBER: _ClassVar[int]
    NUM_READERS_FIELD_NUMBER: _ClassVar[int]
    SHUFFLE_BUFFER_SIZE_FIELD_NUMBER: _ClassVar[int]
    FILENAMES_SHUFFLE_BUFFER_SIZE_FIELD_NUMBER: _ClassVar[int]
    QUEUE_CAPACITY_FIELD_NUMBER: _ClassVar[int]
    MIN_AFTER_DEQUEUE_FIELD_NUMBER: _ClassVar[int]
    READ_BLOCK_LENGTH_FIELD_NUMBER: _ClassVar[int]
    PREFETCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    NUM_PARALLEL_MAP_CALLS_FIELD_NUMBER: _ClassVar[int]
    NUM_PARALLEL_BATCHES_FIELD_NUMBER: _ClassVar[int]
    NUM_PREFETCH_BATCHES_FIELD_NUMBER: _ClassVar[int]
    MAX_NUMBER_OF_BOXES_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    USE_DISPLAY_NAME_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_SOURCE_ID_FIELD_NUMBER: _ClassVar[int]
    DROP_REMAINDER_FIELD_NUMBER: _ClassVar[int]
    NUM_ADDITIONAL_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    NUM_KEYPOINTS_FIELD_NUMBER: _ClassVar[int]
    LOAD_MULTICLASS_SCORES_FIELD_NUMBER: _ClassVar[int]
    tf_record_input_reader: InputReader.Records
    label_map_path: str
    sample_1_of_n_examples: int
    view: InputReader.View
    camera_path: str
    mirrored_copies: bool
    load_instance_masks: bool
    mask_type: InputReader.MaskType
    shuffle: bool
    num_epochs: int
    num_readers: int
    shuffle_buffer_size: int
    filenames_shuffle_buffer_size: int
    queue_capacity: int
    min_after_dequeue: int
    read_block_length: int
    prefetch_size: int
    num_parallel_map_calls: int
    num_parallel_batches: int
    num_prefetch_batches: int
    max_number_of_boxes: int
    name: str
    use_display_name: bool
    include_source_id: bool
    drop_remainder: bool
    num_additional_channels: int
    num_keypoints: int
    load_multiclass_scores: bool
    def __init__(self, tf_record_input_reader: _Optional[_Union[InputReader.Records, _Mapping]] = ..., label_map_path: _Optional[str] = ..., sample_1_of_n_examples: _Optional[int] = ..., view: _Optional[_Union[InputReader.View, str]] = ..., camera_path: _Optional[str] = ..., mirrored_copies: bool = ..., load_instance_masks: bool = ..., mask_type: _Optional[_Union[InputReader.MaskType, str]] = ..., shuffle: bool = ..., num_epochs: _Optional[int] = ..., num_readers: _Optional[int] = ..., shuffle_buffer_size: _Optional[int] = ..., filenames_shuffle_buffer_size: _Optional[int] = ..., queue_capacity: _Optional[int] = ..., min_after_dequeue: _Optional[int] = ..., read_block_length: _Optional[int] = ..., prefetch_size: _Optional[int] = ..., num_parallel_map_calls: _Optional[int] = ..., num_parallel_batches: _Optional[int] = ..., num_prefetch_batches: _Optional[int] = ..., max_number_of_boxes: _Optional[int] = ..., name: _Optional[str] = ..., use_display_name: bool = ..., include_source_id: bool = ..., drop_remainder: bool = ..., num_additional_channels: _Optional[int] = ..., num_keypoints: _Optional[int] = ..., load_multiclass_scores: bool = ...) -> None: ...

class EvalConfig(_message.Message):
    __slots__ = ("validation_share", "num_validations", "metrics_set", "use_moving_averages", "include_metrics_per_category", "num_examples", "max_evals", "eval_interval_secs", "batch_size", "num_visualizations", "max_num_boxes_to_visualize", "min_score_threshold", "visualize_groundtruth_boxes", "retain_original_images", "eval_instance_masks", "visualization_export_dir", "groundtruth_box_visualization_color", "keep_image_id_for_visualization_export", "skip_scores", "skip_labels", "save_graph", "eval_master", "all_metrics_per_category", "ignore_groundtruth", "export_path")
    VALIDATION_SHARE_FIELD_NUMBER: _ClassVar[int]
    NUM_VALIDATIONS_FIELD_NUMBER: _ClassVar[int]
    METRICS_SET_FIELD_NUMBER: _ClassVar[int]
    USE_MOVING_AVERAGES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_METRICS_PER_CATEGORY_FIELD_NUMBER: _ClassVar[int]
    NUM_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
    MAX_EVALS_FIELD_NUMBER: _ClassVar[int]
    EVAL_INTERVAL_SECS_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    NUM_VISUALIZATIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_NUM_BOXES_TO_VISUALIZE_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    VISUALIZE_GROUNDTRUTH_BOXES_FIELD_NUMBER: _ClassVar[int]
    RETAIN_ORIGINAL_IMAGES_FIELD_NUMBER: _ClassVar[int]
    EVAL_INSTANCE_MASKS_FIELD_NUMBER: _ClassVar[int]
    VISUALIZATION_EXPORT_DIR_FIELD_NUMBER: _ClassVar[int]
    GROUNDTRUTH_BOX_VISUALIZATION_COLOR_FIELD_NUMBER: _ClassVar[int]
    KEEP_IMAGE_ID_FOR_VISUALIZATION_EXPORT_FIELD_NUMBER: _ClassVar[int]
    SKIP_SCORES_FIELD_NUMBER: _ClassVar[int]
    SKIP_LABELS_FIELD_NUMBER: _ClassVar[int]
    SAVE_GRAPH_FIELD_NUMBER: _ClassVar[int]
    EVAL_MASTER_FIELD_NUMBER: _ClassVar[int]
    ALL_METRICS_PER_CATEGORY_FIELD_NUMBER: _ClassVar[int]
    IGNORE_GROUNDTRUTH_FIELD_NUMBER: _ClassVar[int]
    EXPORT_PATH_FIELD_NUMBER: _ClassVar[int]
    validation_share: float
    num_validations: int
    metrics_set: _containers.RepeatedScalarFieldContainer[str]
    use_moving_averages: bool
    include_metrics_per_category: bool
    num_examples: int
    max_evals: int
    eval_interval_secs: int
    batch_size: int
    num_visualizations: int
    max_num_boxes_to_visualize: int
    min_score_threshold: float
    visualize_groundtruth_boxes: bool
    retain_original_images: bool
    eval_instance_masks: bool
    visualization_export_dir: str
    groundtruth_box_visualization_color: str
    keep_image_id_for_visualization_export: bool
    skip_scores: bool
    skip_labels: bool
    save_graph: bool
    eval_master: str
    all_metrics_per_category: bool
    ignore_groundtruth: bool
    export_path: str
    def __init__(self, validation_share: _Optional[float] = ..., num_validations: _Optional[int] = ..., metrics_set: _Optional[_Iterable[str]] = ..., use_moving_averages: bool = ..., include_metrics_per_category: bool = ..., num_examples: _Optional[int] = ..., max_evals: _Optional[int] = ..., eval_interval_secs: _Optional[int] = ..., batch_size: _Optional[int] = ..., num_visualizations: _Optional[int] = ..., max_num_boxes_to_visualize: _Optional[int] = ..., min_score_threshold: _Optional[float] = ..., visualize_groundtruth_boxes: bool = ..., retain_original_images: bool = ..., eval_instance_masks: bool = ..., visualization_export_dir: _Optional[str] = ..., groundtruth_box_visualization_color: _Optional[str] = ..., keep_image_id_for_visualization_export: bool = ..., skip_scores: bool = ..., skip_labels: bool = ..., save_graph: bool = ..., eval_master: _Optional[str] = ..., all_metrics_per_category: bool = ..., ignore_groundtruth: bool = ..., export_path: _Optional[str] = ...) -> None: ...
