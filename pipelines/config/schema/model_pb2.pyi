from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Model(_message.Message):
    __slots__ = ("paint_net", "ssd", "faster_rcnn")
    PAINT_NET_FIELD_NUMBER: _ClassVar[int]
    SSD_FIELD_NUMBER: _ClassVar[int]
    FASTER_RCNN_FIELD_NUMBER: _ClassVar[int]
    paint_net: PaintNet
    ssd: Ssd
    faster_rcnn: FasterRcnn
    def __init__(self, paint_net: _Optional[_Union[PaintNet, _Mapping]] = ..., ssd: _Optional[_Union[Ssd, _Mapping]] = ..., faster_rcnn: _Optional[_Union[FasterRcnn, _Mapping]] = ...) -> None: ...

class PaintNet(_message.Message):
    __slots__ = ("num_classes", "image_resizer", "band", "area_classes", "area_gap", "verifier", "freeze_batchnorm", "all_paint", "find_horizon")
    NUM_CLASSES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    BAND_FIELD_NUMBER: _ClassVar[int]
    AREA_CLASSES_FIELD_NUMBER: _ClassVar[int]
    AREA_GAP_FIELD_NUMBER: _ClassVar[int]
    VERIFIER_FIELD_NUMBER: _ClassVar[int]
    FREEZE_BATCHNORM_FIELD_NUMBER: _ClassVar[int]
    ALL_PAINT_FIELD_NUMBER: _ClassVar[int]
    FIND_HORIZON_FIELD_NUMBER: _ClassVar[int]
    num_classes: int
    image_resizer: ImageResizer
    band: Band
    area_classes: _containers.RepeatedScalarFieldContainer[str]
    area_gap: float
    verifier: bool
    freeze_batchnorm: bool
    all_paint: bool
    find_horizon: bool
    def __init__(self, num_classes: _Optional[int] = ..., image_resizer: _Optional[_Union[ImageResizer, _Mapping]] = ..., band: _Optional[_Union[Band, _Mapping]] = ..., area_classes: _Optional[_Iterable[str]] = ..., area_gap: _Optional[float] = ..., verifier: bool = ..., freeze_batchnorm: bool = ..., all_paint: bool = ..., find_horizon: bool = ...) -> None: ...

class Band(_message.Message):
    __slots__ = ("top", "bottom")
    TOP_FIELD_NUMBER: _ClassVar[int]
    BOTTOM_FIELD_NUMBER: _ClassVar[int]
    top: float
    bottom: float
    def __init__(self, top: _Optional[float] = ..., bottom: _Optional[float] = ...) -> None: ...

class ImageResizer(_message.Message):
    __slots__ = ("fixed_shape_resizer", "keep_aspect_ratio_resizer")
    class Method(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        BILINEAR: _ClassVar[ImageResizer.Method]
        NEAREST_NEIGHBOR: _ClassVar[ImageResizer.Method]
        BICUBIC: _ClassVar[ImageResizer.Method]
        AREA: _ClassVar[ImageResizer.Method]
    BILINEAR: ImageResizer.Method
    NEAREST_NEIGHBOR: ImageResizer.Method
    BICUBIC: ImageResizer.Method
    AREA: ImageResizer.Method
    class FixedShape(_message.Message):
        __slots__ = ("height", "width", "resize_method", "convert_to_grayscale")
        HEIGHT_FIELD_NUMBER: _ClassVar[int]
        WIDTH_FIELD_NUMBER: _ClassVar[int]
        RESIZE_METHOD_FIELD_NUMBER: _ClassVar[int]
        CONVERT_TO_GRAYSCALE_FIELD_NUMBER: _ClassVar[int]
        height: int
        width: int
        resize_method: ImageResizer.Method
        convert_to_grayscale: bool
        def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ..., resize_method: _Optional[_Union[ImageResizer.Method, str]] = ..., convert_to_grayscale: bool = ...) -> None: ...
    class KeepAspectRatio(_message.Message):
        __slots__ = ("min_dimension", "max_dimension", "resize_method", "convert_to_grayscale", "pad_to_max_dimension", "per_channel_pad_value")
        MIN_DIMENSION_FIELD_NUMBER: _ClassVar[int]
        MAX_DIMENSION_FIELD_NUMBER: _ClassVar[int]
        RESIZE_METHOD_FIELD_NUMBER: _ClassVar[int]
        CONVERT_TO_GRAYSCALE_FIELD_NUMBER: _ClassVar[int]
        PAD_TO_MAX_DIMENSION_FIELD_NUMBER: _ClassVar[int]
        PER_CHANNEL_PAD_VALUE_FIELD_NUMBER: _ClassVar[int]
        min_dimension: int
        max_dimension: int
        resize_method: ImageResizer.Method
        convert_to_grayscale: bool
        pad_to_max_dimension: bool
        per_channel_pad_value: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, min_dimension: _Optional[int] = ..., max_dimension: _Optional[int] = ..., resize_method: _Optional[_Union[ImageResizer.Method, str]] = ..., convert_to_grayscale: bool = ..., pad_to_max_dimension: bool = ..., per_channel_pad_value: _Optional[_Iterable[float]] = ...) -> None: ...
    FIXED_SHAPE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    KEEP_ASPECT_RATIO_RESIZER_FIELD_NUMBER: _ClassVar[int]
    fixed_shape_resizer: ImageResizer.FixedShape
    keep_aspect_ratio_resizer: ImageResizer.KeepAspectRatio
    def __init__(self, fixed_shape_resizer: _Optional[_Union[ImageResizer.FixedShape, _Mapping]] = ..., keep_aspect_ratio_resizer: _Optional[_Union[ImageResizer.KeepAspectRatio, _Mapping]] = ...) -> None: ...

class Hyperparams(_message.Message):
    __slots__ = ("regularizer", "initializer", "activation", "batch_norm", "op", "regularize_depthwise", "force_use_bias")
    class Op(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CONV: _ClassVar[Hyperparams.Op]
        FC: _ClassVar[Hyperparams.Op]
    CONV: Hyperparams.Op
    FC: Hyperparams.Op
    class Activation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        NONE: _ClassVar[Hyperparams.Activation]
        RELU: _ClassVar[Hyperparams.Activation]
        RELU_6: _ClassVar[Hyperparams.Activation]
    NONE: Hyperparams.Activation
    RELU: Hyperparams.Activation
    RELU_6: Hyperparams.Activation
    class Regularizer(_message.Message):
        __slots__ = ("l2_regularizer",)
        class L2(_message.Message):
            __slots__ = ("weight",)
            WEIGHT_FIELD_NUMBER: _ClassVar[int]
            weight: float
            def __init__(self, weight: _Optional[float] = ...) -> None: ...
        L2_REGULARIZER_FIELD_NUMBER: _ClassVar[int]
        l2_regularizer: Hyperparams.Regularizer.L2
        def __init__(self, l2_regularizer: _Optional[_Union[Hyperparams.Regularizer.L2, _Mapping]] = ...) -> None: ...
    class BatchNorm(_message.Message):
        __slots__ = ("decay", "center", "scale", "epsilon", "train")
        DECAY_FIELD_NUMBER: _ClassVar[int]
        CENTER_FIELD_NUMBER: _ClassVar[int]
        SCALE_FIELD_NUMBER: _ClassVar[int]
        EPSILON_FIELD_NUMBER: _ClassVar[int]
        TRAIN_FIELD_NUMBER: _ClassVar[int]
        decay: float
        center: bool
        scale: bool
        epsilon: float
        train: bool
        def __init__(self, decay: _Optional[float] = ..., center: bool = ..., scale: bool = ..., epsilon: _Optional[float] = ..., train: bool = ...) -> None: ...
    REGULARIZER_FIELD_NUMBER: _ClassVar[int]
    INITIALIZER_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    BATCH_NORM_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    REGULARIZE_DEPTHWISE_FIELD_NUMBER: _ClassVar[int]
    FORCE_USE_BIAS_FIELD_NUMBER: _ClassVar[int]
    regularizer: Hyperparams.Regularizer
    initializer: Initializer
    activation: Hyperparams.Activation
    batch_norm: Hyperparams.BatchNorm
    op: Hyperparams.Op
    regularize_depthwise: bool
    force_use_bias: bool
    def __init__(self, regularizer: _Optional[_Union[Hyperparams.Regularizer, _Mapping]] = ..., initializer: _Optional[_Union[Initializer, _Mapping]] = ..., activation: _Optional[_Union[Hyperparams.Activation, str]] = ..., batch_norm: _Optional[_Union[Hyperparams.BatchNorm, _Mapping]] = ..., op: _Optional[_Union[Hyperparams.Op, str]] = ..., regularize_depthwise: bool = ..., force_use_bias: bool = ...) -> None: ...

class Initializer(_message.Message):
    __slots__ = ("truncated_normal_initializer", "random_normal_initializer", "variance_scaling_initializer")
    class Normal(_message.Message):
        __slots__ = ("mean", "stddev")
        MEAN_FIELD_NUMBER: _ClassVar[int]
        STDDEV_FIELD_NUMBER: _ClassVar[int]
        mean: float
        stddev: float
        def __init__(self, mean: _Optional[float] = ..., stddev: _Optional[float] = ...) -> None: ...
    TRUNCATED_NORMAL_INITIALIZER_FIELD_NUMBER: _ClassVar[int]
    RANDOM_NORMAL_INITIALIZER_FIELD_NUMBER: _ClassVar[int]
    VARIANCE_SCALING_INITIALIZER_FIELD_NUMBER: _ClassVar[int]
    truncated_normal_initializer: Initializer.Normal
    random_normal_initializer: Initializer.Normal
    variance_scaling_initializer: VarianceScalingInitializer
    def __init__(self, truncated_normal_initializer: _Optional[_Union[Initializer.Normal, _Mapping]] = ..., random_normal_initializer: _Optional[_Union[Initializer.Normal, _Mapping]] = ..., variance_scaling_initializer: _Optional[_Union[VarianceScalingInitializer, _Mapping]] = ...) -> None: ...

class VarianceScalingInitializer(_message.Message):
    __slots__ = ("factor", "uniform", "mode")
    class Mode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FAN_IN: _ClassVar[VarianceScalingInitializer.Mode]
        FAN_OUT: _ClassVar[VarianceScalingInitializer.Mode]
        FAN_AVG: _ClassVar[VarianceScalingInitializer.Mode]
    FAN_IN: VarianceScalingInitializer.Mode
    FAN_OUT: VarianceScalingInitializer.Mode
    FAN_AVG: VarianceScalingInitializer.Mode
    FACTOR_FIELD_NUMBER: _ClassVar[int]
    UNIFORM_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    factor: float
    uniform: bool
    mode: VarianceScalingInitializer.Mode
    def __init__(self, factor: _Optional[float] = ..., uniform: bool = ..., mode: _Optional[_Union[VarianceScalingInitializer.Mode, str]] = ...) -> None: ...

class PostProcessing(_message.Message):
    __slots__ = ("batch_non_max_suppression", "score_converter", "logit_scale", "max_shared_area")
    class ScoreConverter(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        IDENTITY: _ClassVar[PostProcessing.ScoreConverter]
        SIGMOID: _ClassVar[PostProcessing.ScoreConverter]
        SOFTMAX: _ClassVar[PostProcessing.ScoreConverter]
    IDENTITY: PostProcessing.ScoreConverter
    SIGMOID: PostProcessing.ScoreConverter
    SOFTMAX: PostProcessing.ScoreConverter
    class NonMaxSuppression(_message.Message):
        __slots__ = ("score_threshold", "iou_threshold", "max_detections_per_class", "max_total_detections", "use_class_agnostic_nms", "use_static_shapes", "use_cpu_nms", "use_hard_nms", "use_partitioned_nms", "max_classes_per_detection", "soft_nms_sigma", "change_coordinate_frame", "use_combined_nms")
        SCORE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
        IOU_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
        MAX_DETECTIONS_PER_CLASS_FIELD_NUMBER: _ClassVar[int]
        MAX_TOTAL_DETECTIONS_FIELD_NUMBER: _ClassVar[int]
        USE_CLASS_AGNOSTIC_NMS_FIELD_NUMBER: _ClassVar[int]
        USE_STATIC_SHAPES_FIELD_NUMBER: _ClassVar[int]
        USE_CPU_NMS_FIELD_NUMBER: _ClassVar[int]
        USE_HARD_NMS_FIELD_NUMBER: _ClassVar[int]
        USE_PARTITIONED_NMS_FIELD_NUMBER: _ClassVar[int]
        MAX_CLASSES_PER_DETECTION_FIELD_NUMBER: _ClassVar[int]
        SOFT_NMS_SIGMA_FIELD_NUMBER: _ClassVar[int]
        CHANGE_COORDINATE_FRAME_FIELD_NUMBER: _ClassVar[int]
        USE_COMBINED_NMS_FIELD_NUMBER: _ClassVar[int]
        score_threshold: float
        iou_threshold: float
        max_detections_per_class: int
        max_total_detections: int
        use_class_agnostic_nms: bool
        use_static_shapes: bool
        use_cpu_nms: bool
        use_hard_nms: bool
        use_partitioned_nms: bool
        max_classes_per_detection: int
        soft_nms_sigma: float
        change_coordinate_frame: bool
        use_combined_nms: bool
        def __init__(self, score_threshold: _Optional[float] = ..., iou_threshold: _Optional[float] = ..., max_detections_per_class: _Optional[int] = ..., max_total_detections: _Optional[int] = ..., use_class_agnostic_nms: bool = ..., use_static_shapes: bool = ..., use_cpu_nms: bool = ..., use_hard_nms: bool = ..., use_partitioned_nms: bool = ..., max_classes_per_detection: _Optional[int] = ..., soft_nms_sigma: _Optional[float] = ..., change_coordinate_frame: bool = ..., use_combined_nms: bool = ...) -> None: ...
    BATCH_NON_MAX_SUPPRESSION_FIELD_NUMBER: _ClassVar[int]
    SCORE_CONVERTER_FIELD_NUMBER: _ClassVar[int]
    LOGIT_SCALE_FIELD_NUMBER: _ClassVar[int]
    MAX_SHARED_AREA_FIELD_NUMBER: _ClassVar[int]
    batch_non_max_suppression: PostProcessing.NonMaxSuppression
    score_converter: PostProcessing.ScoreConverter
    logit_scale: float
    max_shared_area: float
    def __init__(self, batch_non_max_suppression: _Optional[_Union[PostProcessing.NonMaxSuppression, _Mapping]] = ..., score_converter: _Optional[_Union[PostProcessing.ScoreConverter, str]] = ..., logit_scale: _Optional[float] = ..., max_shared_area: _Optional[float] = ...) -> None: ...

class Ssd(_message.Message):
    __slots__ = ("num_classes", "image_resizer", "feature_extractor", "box_coder", "matcher", "similarity_calculator", "box_predictor", "anchor_generator", "post_processing", "loss", "normalize_loss_by_num_matches", "normalize_loc_loss_by_codesize", "encode_background_as_zeros", "negative_class_weight", "freeze_batchnorm", "band", "inplace_batchnorm_update", "add_background_class", "explicit_background_class", "use_confidences_as_targets", "implicit_example_weight", "return_raw_detections_during_predict")
    class BoxCoder(_message.Message):
        __slots__ = ("faster_rcnn_box_coder",)
        class FasterRcnn(_message.Message):
            __slots__ = ("y_scale", "x_scale", "height_scale", "width_scale")
            Y_SCALE_FIELD_NUMBER: _ClassVar[int]
            X_SCALE_FIELD_NUMBER: _ClassVar[int]
            HEIGHT_SCALE_FIELD_NUMBER: _ClassVar[int]
            WIDTH_SCALE_FIELD_NUMBER: _ClassVar[int]
            y_scale: float
            x_scale: float
            height_scale: float
            width_scale: float
            def __init__(self, y_scale: _Optional[float] = ..., x_scale: _Optional[float] = ..., height_scale: _Optional[float] = ..., width_scale: _Optional[float] = ...) -> None: ...
        FASTER_RCNN_BOX_CODER_FIELD_NUMBER: _ClassVar[int]
        faster_rcnn_box_coder: Ssd.BoxCoder.FasterRcnn
        def __init__(self, faster_rcnn_box_coder: _Optional[_Union[Ssd.BoxCoder.FasterRcnn, _Mapping]] = ...) -> None: ...
    class Matcher(_message.Message):
        __slots__ = ("argmax_matcher",)
        class ArgMax(_message.Message):
            __slots__ = ("matched_threshold", "unmatched_threshold", "force_match_for_each_row", "use_matmul_gather", "ignore_thresholds", "negatives_lower_than_unmatched")
            MATCHED_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
            UNMATCHED_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
            FORCE_MATCH_FOR_EACH_ROW_FIELD_NUMBER: _ClassVar[int]
            USE_MATMUL_GATHER_FIELD_NUMBER: _ClassVar[int]
            IGNORE_THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
            NEGATIVES_LOWER_THAN_UNMATCHED_FIELD_NUMBER: _ClassVar[int]
            matched_threshold: float
            unmatched_threshold: float
            force_match_for_each_row: bool
            use_matmul_gather: bool
            ignore_thresholds: bool
            negatives_lower_than_unmatched: bool
            def __init__(self, matched_threshold: _Optional[float] = ..., unmatched_threshold: _Optional[float] = ..., force_match_for_each_row: bool = ..., use_matmul_gather: bool = ..., ignore_thresholds: bool = ..., negatives_lower_than_unmatched: bool = ...) -> None: ...
        ARGMAX_MATCHER_FIELD_NUMBER: _ClassVar[int]
        argmax_matcher: Ssd.Matcher.ArgMax
        def __init__(self, argmax_matcher: _Optional[_Union[Ssd.Matcher.ArgMax, _Mapping]] = ...) -> None: ...
    class Similarity(_message.Message):
        __slots__ = ("iou_similarity",)
        class Iou(_message.Message):
            __slots__ = ()
            def __init__(self) -> None: ...
        IOU_SIMILARITY_FIELD_NUMBER: _ClassVar[int]
        iou_similarity: Ssd.Similarity.Iou
        def __init__(self, iou_similarity: _Optional[_Union[Ssd.Similarity.Iou, _Mapping]] = ...) -> None: ...
    class AnchorGenerator(_message.Message):
        __slots__ = ("ssd_anchor_generator", "multiscale_anchor_generator")
        SSD_ANCHOR_GENERATOR_FIELD_NUMBER: _ClassVar[int]
        MULTISCALE_ANCHOR_GENERATOR_FIELD_NUMBER: _ClassVar[int]
        ssd_anchor_generator: SsdAnchorGenerator
        multiscale_anchor_generator: MultiscaleAnchorGenerator
        def __init__(self, ssd_anchor_generator: _Optional[_Union[SsdAnchorGenerator, _Mapping]] = ..., multiscale_anchor_generator: _Optional[_Union[MultiscaleAnchorGenerator, _Mapping]] = ...) -> None: ...
    class BoxPredictor(_message.Message):
        __slots__ = ("convolutional_box_predictor", "weight_shared_convolutional_box_predictor")
        CONVOLUTIONAL_BOX_PREDICTOR_FIELD_NUMBER: _ClassVar[int]
        WEIGHT_SHARED_CONVOLUTIONAL_BOX_PREDICTOR_FIELD_NUMBER: _ClassVar[int]
        convolutional_box_predictor: ConvolutionalBoxPredictor
        weight_shared_convolutional_box_predictor: WeightSharedBoxPredictor
        def __init__(self, convolutional_box_predictor: _Optional[_Union[ConvolutionalBoxPredictor, _Mapping]] = ..., weight_shared_convolutional_box_predictor: _Optional[_Union[WeightSharedBoxPredictor, _Mapping]] = ...) -> None: ...
    NUM_CLASSES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    FEATURE_EXTRACTOR_FIELD_NUMBER: _ClassVar[int]
    BOX_CODER_FIELD_NUMBER: _ClassVar[int]
    MATCHER_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_CALCULATOR_FIELD_NUMBER: _ClassVar[int]
    BOX_PREDICTOR_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_GENERATOR_FIELD_NUMBER: _ClassVar[int]
    POST_PROCESSING_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    NORMALIZE_LOSS_BY_NUM_MATCHES_FIELD_NUMBER: _ClassVar[int]
    NORMALIZE_LOC_LOSS_BY_CODESIZE_FIELD_NUMBER: _ClassVar[int]
    ENCODE_BACKGROUND_AS_ZEROS_FIELD_NUMBER: _ClassVar[int]
    NEGATIVE_CLASS_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    FREEZE_BATCHNORM_FIELD_NUMBER: _ClassVar[int]
    BAND_FIELD_NUMBER: _ClassVar[int]
    INPLACE_BATCHNORM_UPDATE_FIELD_NUMBER: _ClassVar[int]
    ADD_BACKGROUND_CLASS_FIELD_NUMBER: _ClassVar[int]
    EXPLICIT_BACKGROUND_CLASS_FIELD_NUMBER: _ClassVar[int]
    USE_CONFIDENCES_AS_TARGETS_FIELD_NUMBER: _ClassVar[int]
    IMPLICIT_EXAMPLE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    RETURN_RAW_DETECTIONS_DURING_PREDICT_FIELD_NUMBER: _ClassVar[int]
    num_classes: int
    image_resizer: ImageResizer
    feature_extractor: SsdFeatureExtractor
    box_coder: Ssd.BoxCoder
    matcher: Ssd.Matcher
    similarity_calculator: Ssd.Similarity
    box_predictor: Ssd.BoxPredictor
    anchor_generator: Ssd.AnchorGenerator
    post_processing: PostProcessing
    loss: Loss
    normalize_loss_by_num_matches: bool
    normalize_loc_loss_by_codesize: bool
    encode_background_as_zeros: bool
    negative_class_weight: float
    freeze_batchnorm: bool
    band: Band
    inplace_batchnorm_update: bool
    add_background_class: bool
    explicit_background_class: bool
    use_confidences_as_targets: bool
    implicit_example_weight: float
    return_raw_detections_during_predict: bool
    def __init__(self, num_classes: _Optional[int] = ..., image_resizer: _Optional[_Union[ImageResizer, _Mapping]] = ..., feature_extractor: _Optional[_Union[SsdFeatureExtractor, _Mapping]] = ..., box_coder: _Optional[_Union[Ssd.BoxCoder, _Mapping]] = ..., matcher: _Optional[_Union[Ssd.Matcher, _Mapping]] = ..., similarity_calculator: _Optional[_Union[Ssd.Similarity, _Mapping]] = ..., box_predictor: _Optional[_Union[Ssd.BoxPredictor, _Mapping]] = ..., anchor_generator: _Optional[_Union[Ssd.AnchorGenerator, _Mapping]] = ..., post_processing: _Optional[_Union[PostProcessing, _Mapping]] = ..., loss: _Optional[_Union[Loss, _Mapping]] = ..., normalize_loss_by_num_matches: bool = ..., normalize_loc_loss_by_codesize: bool = ..., encode_background_as_zeros: bool = ..., negative_class_weight: _Optional[float] = ..., freeze_batchnorm: bool = ..., band: _Optional[_Union[Band, _Mapping]] = ..., inplace_batchnorm_update: bool = ..., add_background_class: bool = ..., explicit_background_class: bool = ..., use_confidences_as_targets: bool = ..., implicit_example_weight: _Optional[float] = ..., return_raw_detections_during_predict: bool = ...) -> None: ...

class SsdFeatureExtractor(_message.Message):
    __slots__ = ("type", "depth_multiplier", "min_depth", "conv_hyperparams", "override_base_feature_extractor_hyperparams", "num_layers", "use_depthwise", "fpn", "pad_to_multiple", "use_explicit_padding", "batch_norm_trainable")
    class Pyramid(_message.Message):
        __slots__ = ("min_level", "max_level", "additional_layer_depth")
        MIN_LEVEL_FIELD_NUMBER: _ClassVar[int]
        MAX_LEVEL_FIELD_NUMBER: _ClassVar[int]
        ADDITIONAL_LAYER_DEPTH_FIELD_NUMBER: _ClassVar[int]
        min_level: int
        max_level: int
        additional_layer_depth: int
        def __init__(self, min_level: _Optional[int] = ..., max_level: _Optional[int] = ..., additional_layer_depth: _Optional[int] = ...) -> None: ...
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DEPTH_MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
    MIN_DEPTH_FIELD_NUMBER: _ClassVar[int]
    CONV_HYPERPARAMS_FIELD_NUMBER: _ClassVar[int]
    OVERRIDE_BASE_FEATURE_EXTRACTOR_HYPERPARAMS_FIELD_NUMBER: _ClassVar[int]
    NUM_LAYERS_FIELD_NUMBER: _ClassVar[int]
    USE_DEPTHWISE_FIELD_NUMBER: _ClassVar[int]
    FPN_FIELD_NUMBER: _ClassVar[int]
    PAD_TO_MULTIPLE_FIELD_NUMBER: _ClassVar[int]
    USE_EXPLICIT_PADDING_FIELD_NUMBER: _ClassVar[int]
    BATCH_NORM_TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    type: str
    depth_multiplier: float
    min_depth: int
    conv_hyperparams: Hyperparams
    override_base_feature_extractor_hyperparams: bool
    num_layers: int
    use_depthwise: bool
    fpn: SsdFeatureExtractor.Pyramid
    pad_to_multiple: int
    use_explicit_padding: bool
    batch_norm_trainable: bool
    def __init__(self, type: _Optional[str] = ..., depth_multiplier: _Optional[float] = ..., min_depth: _Optional[int] = ..., conv_hyperparams: _Optional[_Union[Hyperparams, _Mapping]] = ..., override_base_feature_extractor_hyperparams: bool = ..., num_layers: _Optional[int] = ..., use_depthwise: bool = ..., fpn: _Optional[_Union[SsdFeatureExtractor.Pyramid, _Mapping]] = ..., pad_to_multiple: _Optional[int] = ..., use_explicit_padding: bool = ..., batch_norm_trainable: bool = ...) -> None: ...

class SsdAnchorGenerator(_message.Message):
    __slots__ = ("num_layers", "min_scale", "max_scale", "scales", "aspect_ratios", "interpolated_scale_aspect_ratio", "reduce_boxes_in_lowest_layer", "base_anchor_height", "base_anchor_width")
    NUM_LAYERS_FIELD_NUMBER: _ClassVar[int]
    MIN_SCALE_FIELD_NUMBER: _ClassVar[int]
    MAX_SCALE_FIELD_NUMBER: _ClassVar[int]
    SCALES_FIELD_NUMBER: _ClassVar[int]
    ASPECT_RATIOS_FIELD_NUMBER: _ClassVar[int]
    INTERPOLATED_SCALE_ASPECT_RATIO_FIELD_NUMBER: _ClassVar[int]
    REDUCE_BOXES_IN_LOWEST_LAYER_FIELD_NUMBER: _ClassVar[int]
    BASE_ANCHOR_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    BASE_ANCHOR_WIDTH_FIELD_NUMBER: _ClassVar[int]
    num_layers: int
    min_scale: float
    max_scale: float
    scales: _containers.RepeatedScalarFieldContainer[float]
    aspect_ratios: _containers.RepeatedScalarFieldContainer[float]
    interpolated_scale_aspect_ratio: float
    reduce_boxes_in_lowest_layer: bool
    base_anchor_height: float
    base_anchor_width: float
    def __init__(self, num_layers: _Optional[int] = ..., min_scale: _Optional[float] = ..., max_scale: _Optional[float] = ..., scales: _Optional[_Iterable[float]] = ..., aspect_ratios: _Optional[_Iterable[float]] = ..., interpolated_scale_aspect_ratio: _Optional[float] = ..., reduce_boxes_in_lowest_layer: bool = ..., base_anchor_height: _Optional[float] = ..., base_anchor_width: _Optional[float] = ...) -> None: ...

class ConvolutionalBoxPredictor(_message.Message):
    __slots__ = ("conv_hyperparams", "kernel_size", "use_dropout", "dropout_keep_probability", "class_prediction_bias_init", "use_depthwise", "min_depth", "max_depth", "num_layers_before_predictor", "box_code_size", "apply_sigmoid_to_scores")
    CONV_HYPERPARAMS_FIELD_NUMBER: _ClassVar[int]
    KERNEL_SIZE_FIELD_NUMBER: _ClassVar[int]
    USE_DROPOUT_FIELD_NUMBER: _ClassVar[int]
    DROPOUT_KEEP_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    CLASS_PREDICTION_BIAS_INIT_FIELD_NUMBER: _ClassVar[int]
    USE_DEPTHWISE_FIELD_NUMBER: _ClassVar[int]
    MIN_DEPTH_FIELD_NUMBER: _ClassVar[int]
    MAX_DEPTH_FIELD_NUMBER: _ClassVar[int]
    NUM_LAYERS_BEFORE_PREDICTOR_FIELD_NUMBER: _ClassVar[int]
    BOX_CODE_SIZE_FIELD_NUMBER: _ClassVar[int]
    APPLY_SIGMOID_TO_SCORES_FIELD_NUMBER: _ClassVar[int]
    conv_hyperparams: Hyperparams
    kernel_size: int
    use_dropout: bool
    dropout_keep_probability: float
    class_prediction_bias_init: float
    use_depthwise: bool
    min_depth: int
    max_depth: int
    num_layers_before_predictor: int
    box_code_size: int
    apply_sigmoid_to_scores: bool
    def __init__(self, conv_hyperparams: _Optional[_Union[Hyperparams, _Mapping]] = ..., kernel_size: _Optional[int] = ..., use_dropout: bool = ..., dropout_keep_probability: _Optional[float] = ..., class_prediction_bias_init: _Optional[float] = ..., use_depthwise: bool = ..., min_depth: _Optional[int] = ..., max_depth: _Optional[int] = ..., num_layers_before_predictor: _Optional[int] = ..., box_code_size: _Optional[int] = ..., apply_sigmoid_to_scores: bool = ...) -> None: ...

class WeightSharedBoxPredictor(_message.Message):
    __slots__ = ("conv_hyperparams", "kernel_size", "use_dropout", "dropout_keep_probability", "class_prediction_bias_init", "use_depthwise", "num_layers_before_predictor", "depth", "share_prediction_tower", "box_code_size", "apply_conv_hyperparams_to_heads", "apply_conv_hyperparams_pointwise")
    CONV_HYPERPARAMS_FIELD_NUMBER: _ClassVar[int]
    KERNEL_SIZE_FIELD_NUMBER: _ClassVar[int]
    USE_DROPOUT_FIELD_NUMBER: _ClassVar[int]
    DROPOUT_KEEP_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    CLASS_PREDICTION_BIAS_INIT_FIELD_NUMBER: _ClassVar[int]
    USE_DEPTHWISE_FIELD_NUMBER: _ClassVar[int]
    NUM_LAYERS_BEFORE_PREDICTOR_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    SHARE_PREDICTION_TOWER_FIELD_NUMBER: _ClassVar[int]
    BOX_CODE_SIZE_FIELD_NUMBER: _ClassVar[int]
    APPLY_CONV_HYPERPARAMS_TO_HEADS_FIELD_NUMBER: _ClassVar[int]
    APPLY_CONV_HYPERPARAMS_POINTWISE_FIELD_NUMBER: _ClassVar[int]
    conv_hyperparams: Hyperparams
    kernel_size: int
    use_dropout: bool
    dropout_keep_probability: float
    class_prediction_bias_init: float
    use_depthwise: bool
    num_layers_before_predictor: int
    depth: int
    share_prediction_tower: bool
    box_code_size: int
    apply_conv_hyperparams_to_heads: bool
    apply_conv_hyperparams_pointwise: bool
    def __init__(self, conv_hyperparams: _Optional[_Union[Hyperparams, _Mapping]] = ..., kernel_size: _Optional[int] = ..., use_dropout: bool = ..., dropout_keep_probability: _Optional[float] = ..., class_prediction_bias_init: _Optional[float] = ..., use_depthwise: bool = ..., num_layers_before_predictor: _Optional[int] = ..., depth: _Optional[int] = ..., share_prediction_tower: bool = ..., box_code_size: _Optional[int] = ..., apply_conv_hyperparams_to_heads: bool = ..., apply_conv_hyperparams_pointwise: bool = ...) -> None: ...

class MultiscaleAnchorGenerator(_message.Message):
    __slots__ = ("min_level", "max_level", "anchor_scale", "aspect_ratios", "scales_per_octave", "normalize_coordinates")
    MIN_LEVEL_FIELD_NUMBER: _ClassVar[int]
    MAX_LEVEL_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_SCALE_FIELD_NUMBER: _ClassVar[int]
    ASPECT_RATIOS_FIELD_NUMBER: _ClassVar[int]
    SCALES_PER_OCTAVE_FIELD_NUMBER: _ClassVar[int]
    NORMALIZE_COORDINATES_FIELD_NUMBER: _ClassVar[int]
    min_level: int
    max_level: int
    anchor_scale: float
    aspect_ratios: _containers.RepeatedScalarFieldContainer[float]
    scales_per_octave: int
    normalize_coordinates: bool
    def __init__(self, min_level: _Optional[int] = ..., max_level: _Optional[int] = ..., anchor_scale: _Optional[float] = ..., aspect_ratios: _Optional[_Iterable[float]] = ..., scales_per_octave: _Optional[int] = ..., normalize_coordinates: bool = ...) -> None: ...

class Loss(_message.Message):
    __slots__ = ("localization_loss", "classification_loss", "hard_example_miner", "classification_weight", "localization_weight", "anchors_per_object")
    class Localization(_message.Message):
        __slots__ = ("weighted_smooth_l1",)
        class SmoothL1(_message.Message):
            __slots__ = ("delta", "anchorwise_output")
            DELTA_FIELD_NUMBER: _ClassVar[int]
            ANCHORWISE_OUTPUT_FIELD_NUMBER: _ClassVar[int]
            delta: float
            anchorwise_output: bool
            def __init__(self, delta: _Optional[float] = ..., anchorwise_output: bool = ...) -> None: ...
        WEIGHTED_SMOOTH_L1_FIELD_NUMBER: _ClassVar[int]
        weighted_smooth_l1: Loss.Localization.SmoothL1
        def __init__(self, weighted_smooth_l1: _Optional[_Union[Loss.Localization.SmoothL1, _Mapping]] = ...) -> None: ...
    class HardExampleMiner(_message.Message):
        __slots__ = ("num_hard_examples", "iou_threshold", "loss_type", "max_negatives_per_positive", "min_negatives_per_image")
        class LossType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = ()
            BOTH: _ClassVar[Loss.HardExampleMiner.LossType]
            CLASSIFICATION: _ClassVar[Loss.HardExampleMiner.LossType]
            LOCALIZATION: _ClassVar[Loss.HardExampleMiner.LossType]
        BOTH: Loss.HardExampleMiner.LossType
        CLASSIFICATION: Loss.HardExampleMiner.LossType
        LOCALIZATION: Loss.HardExampleMiner.LossType
        NUM_HARD_EXAMPLES_FIELD_NUMBER: _ClassVar[int]
        IOU_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
        LOSS_TYPE_FIELD_NUMBER: _ClassVar[int]
        MAX_NEGATIVES_PER_POSITIVE_FIELD_NUMBER: _ClassVar[int]
        MIN_NEGATIVES_PER_IMAGE_FIELD_NUMBER: _ClassVar[int]
        num_hard_examples: int
        iou_threshold: float
        loss_type: Loss.HardExampleMiner.LossType
        max_negatives_per_positive: int
        min_negatives_per_image: int
        def __init__(self, num_hard_examples: _Optional[int] = ..., iou_threshold: _Optional[float] = ..., loss_type: _Optional[_Union[Loss.HardExampleMiner.LossType, str]] = ..., max_negatives_per_positive: _Optional[int] = ..., min_negatives_per_image: _Optional[int] = ...) -> None: ...
    LOCALIZATION_LOSS_FIELD_NUMBER: _ClassVar[int]
    CLASSIFICATION_LOSS_FIELD_NUMBER: _ClassVar[int]
    HARD_EXAMPLE_MINER_FIELD_NUMBER: _ClassVar[int]
    CLASSIFICATION_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    LOCALIZATION_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    ANCHORS_PER_OBJECT_FIELD_NUMBER: _ClassVar[int]
    localization_loss: Loss.Localization
    classification_loss: ClassificationLoss
    hard_example_miner: Loss.HardExampleMiner
    classification_weight: float
    localization_weight: float
    anchors_per_object: int
    def __init__(self, localization_loss: _Optional[_Union[Loss.Localization, _Mapping]] = ..., classification_loss: _Optional[_Union[ClassificationLoss, _Mapping]] = ..., hard_example_miner: _Optional[_Union[Loss.HardExampleMiner, _Mapping]] = ..., classification_weight: _Optional[float] = ..., localization_weight: _Optional[float] = ..., anchors_per_object: _Optional[int] = ...) -> None: ...

class ClassificationLoss(_message.Message):
    __slots__ = ("weighted_sigmoid", "weighted_softmax", "weighted_sigmoid_focal")
    class Sigmoid(_message.Message):
        __slots__ = ("anchorwise_output",)
        ANCHORWISE_OUTPUT_FIELD_NUMBER: _ClassVar[int]
        anchorwise_output: bool
        def __init__(self, anchorwise_output: bool = ...) -> None: ...
    class Softmax(_message.Message):
        __slots__ = ("logit_scale", "anchorwise_output")
        LOGIT_SCALE_FIELD_NUMBER: _ClassVar[int]
        ANCHORWISE_OUTPUT_FIELD_NUMBER: _ClassVar[int]
        logit_scale: float
        anchorwise_output: bool
        def __init__(self, logit_scale: _Optional[float] = ..., anchorwise_output: bool = ...) -> None: ...
    class Focal(_message.Message):
        __slots__ = ("gamma", "alpha", "anchorwise_output")
        GAMMA_FIELD_NUMBER: _ClassVar[int]
        ALPHA_FIELD_NUMBER: _ClassVar[int]
        ANCHORWISE_OUTPUT_FIELD_NUMBER: _ClassVar[int]
        gamma: float
        alpha: float
        anchorwise_output: bool
        def __init__(self, gamma: _Optional[float] = ..., alpha: _Optional[float] = ..., anchorwise_output: bool = ...) -> None: ...
    WEIGHTED_SIGMOID_FIELD_NUMBER: _ClassVar[int]
    WEIGHTED_SOFTMAX_FIELD_NUMBER: _ClassVar[int]
    WEIGHTED_SIGMOID_FOCAL_FIELD_NUMBER: _ClassVar[int]
    weighted_sigmoid: ClassificationLoss.Sigmoid
    weighted_softmax: ClassificationLoss.Softmax
    weighted_sigmoid_focal: ClassificationLoss.Focal
    def __init__(self, weighted_sigmoid: _Optional[_Union[ClassificationLoss.Sigmoid, _Mapping]] = ..., weighted_softmax: _Optional[_Union[ClassificationLoss.Softmax, _Mapping]] = ..., weighted_sigmoid_focal: _Optional[_Union[ClassificationLoss.Focal, _Mapping]] = ...) -> None: ...

class FasterRcnn(_message.Message):
    __slots__ = ("num_classes", "number_of_stages", "image_resizer", "feature_extractor", "first_stage_anchor_generator", "first_stage_atrous_rate", "first_stage_box_predictor_conv_hyperparams", "first_stage_box_predictor_kernel_size", "first_stage_box_predictor_depth", "first_stage_minibatch_size", "first_stage_positive_balance_fraction", "first_stage_nms_score_threshold", "first_stage_nms_iou_threshold", "first_stage_max_proposals", "first_stage_localization_loss_weight", "first_stage_objectness_loss_weight", "initial_crop_size", "maxpool_kernel_size", "maxpool_stride", "second_stage_box_predictor", "second_stage_batch_size", "second_stage_balance_fraction", "second_stage_post_processing", "second_stage_localization_loss_weight", "second_stage_classification_loss_weight", "second_stage_mask_prediction_loss_weight", "clip_anchors_to_image", "band", "second_stage_jittered_boxes", "inplace_batchnorm_update", "use_matmul_gather_in_matcher", "use_matmul_crop_and_resize", "use_static_balanced_label_sampler", "resize_masks", "use_partitioned_nms_in_first_stage", "use_static_shapes", "use_static_shapes_for_eval", "use_combined_nms_in_first_stage", "return_raw_detections_during_predict", "output_final_box_features")
    class AnchorGenerator(_message.Message):
        __slots__ = ("grid_anchor_generator",)
        GRID_ANCHOR_GENERATOR_FIELD_NUMBER: _ClassVar[int]
        grid_anchor_generator: GridAnchorGenerator
        def __init__(self, grid_anchor_generator: _Optional[_Union[GridAnchorGenerator, _Mapping]] = ...) -> None: ...
    class BoxPredictor(_message.Message):
        __slots__ = ("mask_rcnn_box_predictor",)
        MASK_RCNN_BOX_PREDICTOR_FIELD_NUMBER: _ClassVar[int]
        mask_rcnn_box_predictor: MaskRcnnBoxPredictor
        def __init__(self, mask_rcnn_box_predictor: _Optional[_Union[MaskRcnnBoxPredictor, _Mapping]] = ...) -> None: ...
    NUM_CLASSES_FIELD_NUMBER: _ClassVar[int]
    NUMBER_OF_STAGES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    FEATURE_EXTRACTOR_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_ANCHOR_GENERATOR_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_ATROUS_RATE_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_BOX_PREDICTOR_CONV_HYPERPARAMS_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_BOX_PREDICTOR_KERNEL_SIZE_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_BOX_PREDICTOR_DEPTH_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_MINIBATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_POSITIVE_BALANCE_FRACTION_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_NMS_SCORE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_NMS_IOU_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_MAX_PROPOSALS_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_LOCALIZATION_LOSS_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_OBJECTNESS_LOSS_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    INITIAL_CROP_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAXPOOL_KERNEL_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAXPOOL_STRIDE_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_BOX_PREDICTOR_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_BALANCE_FRACTION_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_POST_PROCESSING_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_LOCALIZATION_LOSS_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_CLASSIFICATION_LOSS_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_MASK_PREDICTION_LOSS_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    CLIP_ANCHORS_TO_IMAGE_FIELD_NUMBER: _ClassVar[int]
    BAND_FIELD_NUMBER: _ClassVar[int]
    SECOND_STAGE_JITTERED_BOXES_FIELD_NUMBER: _ClassVar[int]
    INPLACE_BATCHNORM_UPDATE_FIELD_NUMBER: _ClassVar[int]
    USE_MATMUL_GATHER_IN_MATCHER_FIELD_NUMBER: _ClassVar[int]
    USE_MATMUL_CROP_AND_RESIZE_FIELD_NUMBER: _ClassVar[int]
    USE_STATIC_BALANCED_LABEL_SAMPLER_FIELD_NUMBER: _ClassVar[int]
    RESIZE_MASKS_FIELD_NUMBER: _ClassVar[int]
    USE_PARTITIONED_NMS_IN_FIRST_STAGE_FIELD_NUMBER: _ClassVar[int]
    USE_STATIC_SHAPES_FIELD_NUMBER: _ClassVar[int]
    USE_STATIC_SHAPES_FOR_EVAL_FIELD_NUMBER: _ClassVar[int]
    USE_COMBINED_NMS_IN_FIRST_STAGE_FIELD_NUMBER: _ClassVar[int]
    RETURN_RAW_DETECTIONS_DURING_PREDICT_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FINAL_BOX_FEATURES_FIELD_NUMBER: _ClassVar[int]
    num_classes: int
    number_of_stages: int
    image_resizer: ImageResizer
    feature_extractor: FasterRcnnFeatureExtractor
    first_stage_anchor_generator: FasterRcnn.AnchorGenerator
    first_stage_atrous_rate: int
    first_stage_box_predictor_conv_hyperparams: Hyperparams
    first_stage_box_predictor_kernel_size: int
    first_stage_box_predictor_depth: int
    first_stage_minibatch_size: int
    first_stage_positive_balance_fraction: float
    first_stage_nms_score_threshold: float
    first_stage_nms_iou_threshold: float
    first_stage_max_proposals: int
    first_stage_localization_loss_weight: float
    first_stage_objectness_loss_weight: float
    initial_crop_size: int
    maxpool_kernel_size: int
    maxpool_stride: int
    second_stage_box_predictor: FasterRcnn.BoxPredictor
    second_stage_batch_size: int
    second_stage_balance_fraction: float
    second_stage_post_processing: PostProcessing
    second_stage_localization_loss_weight: float
    second_stage_classification_loss_weight: float
    second_stage_mask_prediction_loss_weight: float
    clip_anchors_to_image: bool
    band: Band
    second_stage_jittered_boxes: int
    inplace_batchnorm_update: bool
    use_matmul_gather_in_matcher: bool
    use_matmul_crop_and_resize: bool
    use_static_balanced_label_sampler: bool
    resize_masks: bool
    use_partitioned_nms_in_first_stage: bool
    use_static_shapes: bool
    use_static_shapes_for_eval: bool
    use_combined_nms_in_first_stage: bool
    return_raw_detections_during_predict: bool
    output_final_box_features: bool
    def __init__(self, num_classes: _Optional[int] = ..., number_of_stages: _Optional[int] = ..., image_resizer: _Optional[_Union[ImageResizer, _Mapping]] = ..., feature_extractor: _Optional[_Union[FasterRcnnFeatureExtractor, _Mapping]] = ..., first_stage_anchor_generator: _Optional[_Union[FasterRcnn.AnchorGenerator, _Mapping]] = ..., first_stage_atrous_rate: _Optional[int] = ..., first_stage_box_predictor_conv_hyperparams: _Optional[_Union[Hyperparams, _Mapping]] = ..., first_stage_box_predictor_kernel_size: _Optional[int] = ..., first_stage_box_predictor_depth: _Optional[int] = ..., first_stage_minibatch_size: _Optional[int] = ..., first_stage_positive_balance_fraction: _Optional[float] = ..., first_stage_nms_score_threshold: _Optional[float] = ..., first_stage_nms_iou_threshold: _Optional[float] = ..., first_stage_max_proposals: _Optional[int] = ..., first_stage_localization_loss_weight: _Optional[float] = ..., first_stage_objectness_loss_weight: _Optional[float] = ..., initial_crop_size: _Optional[int] = ..., maxpool_kernel_size: _Optional[int] = ..., maxpool_stride: _Optional[int] = ..., second_stage_box_predictor: _Optional[_Union[FasterRcnn.BoxPredictor, _Mapping]] = ..., second_stage_batch_size: _Optional[int] = ..., second_stage_balance_fraction: _Optional[float] = ..., second_stage_post_processing: _Optional[_Union[PostProcessing, _Mapping]] = ..., second_stage_localization_loss_weight: _Optional[float] = ..., second_stage_classification_loss_weight: _Optional[float] = ..., second_stage_mask_prediction_loss_weight: _Optional[float] = ..., clip_anchors_to_image: bool = ..., band: _Optional[_Union[Band, _Mapping]] = ..., second_stage_jittered_boxes: _Optional[int] = ..., inplace_batchnorm_update: bool = ..., use_matmul_gather_in_matcher: bool = ..., use_matmul_crop_and_resize: bool = ..., use_static_balanced_label_sampler: bool = ..., resize_masks: bool = ..., use_partitioned_nms_in_first_stage: bool = ..., use_static_shapes: bool = ..., use_static_shapes_for_eval: bool = ..., use_combined_nms_in_first_stage: bool = ..., return_raw_detections_during_predict: bool = ..., output_final_box_features: bool = ...) -> None: ...

class FasterRcnnFeatureExtractor(_message.Message):
    __slots__ = ("type", "first_stage_features_stride", "batch_norm_trainable", "batch_norm_decay", "depth_multiplier")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    FIRST_STAGE_FEATURES_STRIDE_FIELD_NUMBER: _ClassVar[int]
    BATCH_NORM_TRAINABLE_FIELD_NUMBER: _ClassVar[int]
    BATCH_NORM_DECAY_FIELD_NUMBER: _ClassVar[int]
    DEPTH_MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
    type: str
    first_stage_features_stride: int
    batch_norm_trainable: bool
    batch_norm_decay: float
    depth_multiplier: float
    def __init__(self, type: _Optional[str] = ..., first_stage_features_stride: _Optional[int] = ..., batch_norm_trainable: bool = ..., batch_norm_decay: _Optional[float] = ..., depth_multiplier: _Optional[float] = ...) -> None: ...

class GridAnchorGenerator(_message.Message):
    __slots__ = ("height", "width", "height_stride", "width_stride", "height_offset", "width_offset", "scales", "aspect_ratios")
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_STRIDE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_STRIDE_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    WIDTH_OFFSET_FIELD_NUMBER: _ClassVar[int]
    SCALES_FIELD_NUMBER: _ClassVar[int]
    ASPECT_RATIOS_FIELD_NUMBER: _ClassVar[int]
    height: int
    width: int
    height_stride: int
    width_stride: int
    height_offset: int
    width_offset: int
    scales: _containers.RepeatedScalarFieldContainer[float]
    aspect_ratios: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ..., height_stride: _Optional[int] = ..., width_stride: _Optional[int] = ..., height_offset: _Optional[int] = ..., width_offset: _Optional[int] = ..., scales: _Optional[_Iterable[float]] = ..., aspect_ratios: _Optional[_Iterable[float]] = ...) -> None: ...

class MaskRcnnBoxPredictor(_message.Message):
    __slots__ = ("fc_hyperparams", "use_dropout", "dropout_keep_probability", "share_box_across_classes", "predict_instance_masks", "conv_hyperparams", "mask_prediction_conv_depth", "mask_prediction_num_conv_layers", "mask_height", "mask_width", "masks_are_class_agnostic", "box_code_size", "convolve_then_upsample_masks", "predict_keypoints")
    FC_HYPERPARAMS_FIELD_NUMBER: _ClassVar[int]
    USE_DROPOUT_FIELD_NUMBER: _ClassVar[int]
    DROPOUT_KEEP_PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    SHARE_BOX_ACROSS_CLASSES_FIELD_NUMBER: _ClassVar[int]
    PREDICT_INSTANCE_MASKS_FIELD_NUMBER: _ClassVar[int]
    CONV_HYPERPARAMS_FIELD_NUMBER: _ClassVar[int]
    MASK_PREDICTION_CONV_DEPTH_FIELD_NUMBER: _ClassVar[int]
    MASK_PREDICTION_NUM_CONV_LAYERS_FIELD_NUMBER: _ClassVar[int]
    MASK_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    MASK_WIDTH_FIELD_NUMBER: _ClassVar[int]
    MASKS_ARE_CLASS_AGNOSTIC_FIELD_NUMBER: _ClassVar[int]
    BOX_CODE_SIZE_FIELD_NUMBER: _ClassVar[int]
    CONVOLVE_THEN_UPSAMPLE_MASKS_FIELD_NUMBER: _ClassVar[int]
    PREDICT_KEYPOINTS_FIELD_NUMBER: _ClassVar[int]
    fc_hyperparams: Hyperparams
    use_dropout: bool
    dropout_keep_probability: float
    share_box_across_classes: bool
    predict_instance_masks: bool
    conv_hyperparams: Hyperparams
    mask_prediction_conv_depth: int
    mask_prediction_num_conv_layers: int
    mask_height: int
    mask_width: int
    masks_are_class_agnostic: bool
    box_code_size: int
    convolve_then_upsample_masks: bool
    predict_keypoints: bool
    def __init__(self, fc_hyperparams: _Optional[_Union[Hyperparams, _Mapping]] = ..., use_dropout: bool = ..., dropout_keep_probability: _Optional[float] = ..., share_box_across_classes: bool = ..., predict_instance_masks: bool = ..., conv_hyperparams: _Optional[_Union[Hyperparams, _Mapping]] = ..., mask_prediction_conv_depth: _Optional[int] = ..., mask_prediction_num_conv_layers: _Optional[int] = ..., mask_height: _Optional[int] = ..., mask_width: _Optional[int] = ..., masks_are_class_agnostic: bool = ..., box_code_size: _Optional[int] = ..., convolve_then_upsample_masks: bool = ..., predict_keypoints: bool = ...) -> None: ...
