"""Every public layer, in training, forward and backward."""

import keras
import numpy as np
import pytest
from keras import layers
from keras_sweep import (
    assert_matches_cpu,
    forward_and_backward,
    integers,
    names,
    normal,
    public_classes,
    uniform,
    values_of,
)

VECTORS = normal(3, 6)
SEQUENCES = normal(2, 6, 4)
IMAGES = normal(2, 6, 8, 4)
VOLUMES = normal(2, 4, 4, 6, 2)
BY_RANK = {1: SEQUENCES, 2: IMAGES, 3: VOLUMES}
PAIR = [VECTORS, normal(3, 6, seed=1)]
QUERY_AND_VALUE = [SEQUENCES, normal(2, 5, 4)]
PHOTOS = uniform(4, 16, 16, 3, high=255)
SOUND = normal(2, 256)
TOKENS = integers(3, 5, high=7)

EXEMPT = {
    **dict.fromkeys(("Layer", "InputLayer", "Wrapper"), "computes nothing"),
    **dict.fromkeys(
        ("Hashing", "HashedCrossing", "IntegerLookup", "StringLookup", "TextVectorization"),
        "prepares text or categories on the host",
    ),
    **dict.fromkeys(
        ("FlaxLayer", "JaxLayer", "TorchModuleWrapper"), "wraps another framework's model"
    ),
    "TFSMLayer": "runs whatever ops a SavedModel holds",
}


class Case:
    """A layer's inputs and its constructor's arguments. `make` replaces the constructor."""

    def __init__(self, inputs, *args, make=None, call=None, **kwargs):
        self.inputs = inputs
        self.make = make or (lambda cls: cls(*args, **kwargs))
        self.call = call or (lambda layer, inputs: layer(inputs, training=True))


def each_rank(pattern, *args, **kwargs):
    return {pattern.format(rank): Case(x, *args, **kwargs) for rank, x in BY_RANK.items()}


def attend(layer, inputs):
    return layer(*inputs, use_causal_mask=True, training=True)


def recurrent(make_layer):
    return Case(SEQUENCES, make=make_layer)


def masked(layer, x):
    return layer(x, mask=keras.ops.greater(x[..., 0], -0.5), training=True)


def with_few_bins(**kwargs):
    """Equalization traces several ops for each of its 256 bins, which takes minutes."""

    def make(cls):
        layer = cls(**kwargs)
        layer.equalization.bins = 8
        return layer

    return Case(PHOTOS, make=make)


CORE = {
    "Activation": Case(VECTORS, "gelu"),
    "ELU": Case(VECTORS, 0.7),
    "LeakyReLU": Case(VECTORS),
    "PReLU": Case(VECTORS),
    "ReLU": Case(VECTORS, max_value=1.0, negative_slope=0.1, threshold=0.2),
    "Softmax": Case(SEQUENCES, axis=1),
    "AdditiveAttention": Case(QUERY_AND_VALUE),
    "Attention": Case(QUERY_AND_VALUE, use_scale=True, dropout=0.2),
    "GroupedQueryAttention": Case(QUERY_AND_VALUE, 3, 4, 2, call=attend),
    "MultiHeadAttention": Case(QUERY_AND_VALUE, 2, 3, dropout=0.2, call=attend),
    "Dense": Case(SEQUENCES, 5, "tanh"),
    "EinsumDense": Case(SEQUENCES, "abc,cde->abde", (None, 2, 3), bias_axes="de"),
    "Embedding": Case(TOKENS, 7, 4),
    "ReversibleEmbedding": Case(TOKENS, 7, 4, call=lambda layer, x: layer(layer(x), reverse=True)),
    "TernaryDense": Case(VECTORS, 5),
    "Identity": Case(VECTORS),
    "Lambda": Case(VECTORS, keras.ops.square),
    "Masking": Case(SEQUENCES * (SEQUENCES[..., :1] > 0)),
    **{
        name: Case(PAIR)
        for name in ("Add", "Average", "Concatenate", "Maximum", "Minimum", "Multiply", "Subtract")
    },
    "Dot": Case(QUERY_AND_VALUE, 2, normalize=True),
    "BatchNormalization": Case(IMAGES),
    "GroupNormalization": Case(IMAGES, 2),
    "LayerNormalization": Case(SEQUENCES),
    "RMSNormalization": Case(SEQUENCES),
    "SpectralNormalization": Case(VECTORS, make=lambda cls: cls(layers.Dense(4))),
    "UnitNormalization": Case(VECTORS),
    "ActivityRegularization": Case(
        VECTORS, 0.1, 0.2, call=lambda layer, x: [layer(x), *layer.losses]
    ),
    **{
        name: Case(VECTORS, 0.3)
        for name in ("AlphaDropout", "Dropout", "GaussianDropout", "GaussianNoise")
    },
    **each_rank("SpatialDropout{}D", 0.3),
    **each_rank("Cropping{}D", 1),
    **each_rank("UpSampling{}D", 2),
    **each_rank("ZeroPadding{}D", 1),
    "Flatten": Case(IMAGES, "channels_first"),
    "Permute": Case(IMAGES, (3, 1, 2)),
    "RepeatVector": Case(VECTORS, 2),
    "Reshape": Case(IMAGES, (4, -1)),
}

WINDOWS = {
    **each_rank("Conv{}D", 3, 3, strides=2, padding="same"),
    "Conv1D": Case(SEQUENCES, 4, 2, padding="causal", dilation_rate=2),
    **each_rank("Conv{}DTranspose", 3, 3, strides=2, padding="same"),
    "DepthwiseConv1D": Case(SEQUENCES, 3, depth_multiplier=2),
    "DepthwiseConv2D": Case(IMAGES, 3, dilation_rate=2, padding="same"),
    "SeparableConv1D": Case(SEQUENCES, 3, 2),
    "SeparableConv2D": Case(IMAGES, 3, 3, strides=2),
    **each_rank("AdaptiveAveragePooling{}D", 3),
    **each_rank("AdaptiveMaxPooling{}D", 3),
    **each_rank("AveragePooling{}D", 3, 2, "same"),
    **each_rank("MaxPooling{}D", 3, 2, "same"),
    **each_rank("GlobalAveragePooling{}D"),
    **each_rank("GlobalMaxPooling{}D"),
}

RECURRENT = {
    "GRU": Case(SEQUENCES, 3, return_sequences=True, call=masked),
    "LSTM": Case(SEQUENCES, 3, return_state=True, dropout=0.2, call=masked),
    "SimpleRNN": Case(SEQUENCES, 3, go_backwards=True),
    "Bidirectional": recurrent(lambda cls: cls(layers.LSTM(3))),
    "RNN": recurrent(lambda cls: cls(layers.SimpleRNNCell(3), unroll=True)),
    **{
        name: recurrent(lambda cls: layers.RNN(cls(3)))
        for name in ("GRUCell", "LSTMCell", "SimpleRNNCell")
    },
    "StackedRNNCells": recurrent(
        lambda cls: layers.RNN(cls([layers.SimpleRNNCell(3), layers.GRUCell(2)]))
    ),
    "TimeDistributed": recurrent(lambda cls: cls(layers.Dense(3))),
    "ConvLSTM1D": Case(IMAGES, 2, 3),
    "ConvLSTM2D": Case(VOLUMES, 2, 3),
    "ConvLSTM3D": Case(normal(1, 2, 3, 3, 3, 2), 2, 2),
}

BOXES = {"boxes": uniform(4, 3, 4, high=16), "labels": uniform(4, 3)}
PREPROCESSING = {
    "CategoryEncoding": Case(TOKENS, 7, "count"),
    "Discretization": Case(VECTORS, [-1.0, 0.0, 0.5]),
    "Normalization": Case(VECTORS, mean=0.5, variance=2.0),
    "Rescaling": Case(PHOTOS, 1 / 127.5, -1),
    "Pipeline": Case(PHOTOS, make=lambda cls: cls([layers.RandomFlip(), layers.Rescaling(2)])),
    "MelSpectrogram": Case(SOUND, 64, 32, num_mel_bins=8),
    "STFTSpectrogram": Case(SOUND[..., np.newaxis], "psd", 32, window=None),
    "CenterCrop": Case(PHOTOS, 9, 12),
    "RandomCrop": Case(PHOTOS, 9, 12),
    "Resizing": Case(PHOTOS, 9, 20, "bicubic", antialias=True),
    "MaxNumBoundingBoxes": Case(
        {"images": PHOTOS, "bounding_boxes": BOXES}, 5, bounding_box_format="xyxy"
    ),
    "RandomTranslation": Case(PHOTOS, 0.2, 0.3),
    "RandomPosterization": Case(PHOTOS, 3),
    "RandomShear": Case(PHOTOS, 0.2, 0.3),
    "RandomColorJitter": Case(PHOTOS, (0, 255), 0.2, 0.2, 0.2, 0.2),
    "Equalization": Case(PHOTOS, bins=8),
    "AugMix": with_few_bins(num_chains=2, chain_depth=1),
    "RandAugment": with_few_bins(),
    "Solarization": Case(PHOTOS, 0.2, 0.4),
    "ContrastLimitedAdaptiveHistogramEqualization": Case(PHOTOS, tile_grid_size=(2, 2)),
    **{
        f"Random{name}": Case(PHOTOS, 0.3)
        for name in (
            *("Brightness", "ColorDegeneration", "Contrast", "Hue"),
            *("Rotation", "Saturation", "Sharpness", "Zoom"),
        )
    },
    **{
        name: Case(PHOTOS)
        for name in (
            *("AutoContrast", "CutMix", "MixUp", "Mosaic"),
            *("RandomElasticTransform", "RandomErasing", "RandomFlip"),
            *("RandomGaussianBlur", "RandomGrayscale", "RandomInvert", "RandomPerspective"),
        )
    },
}

CASES = CORE | WINDOWS | RECURRENT | PREPROCESSING
CLASSES = public_classes(layers, layers.Layer)
QUICK = ("Conv2DTranspose", "DepthwiseConv2D", "GroupNormalization", "Resizing")


def test_every_public_layer_has_a_case():
    assert sorted(CLASSES) == sorted([*CASES, *EXEMPT])


@pytest.mark.parametrize("name", names(CASES, QUICK))
def test_layer(name):
    case = CASES[name]

    def run():
        layer = case.make(CLASSES[name])
        case.call(layer, keras.tree.map_structure(_symbolic, case.inputs))
        # Biases start at zero and gains at one, which would hide their faults.
        for seed, weight in enumerate(layer.trainable_weights):
            weight.assign(weight + 0.1 * normal(*weight.shape, seed=seed))
        results = forward_and_backward(
            lambda inputs: case.call(layer, inputs), case.inputs, layer.trainable_weights
        )
        return results + values_of(layer.non_trainable_weights)

    assert_matches_cpu(run)


def _symbolic(array):
    return keras.KerasTensor(array.shape, array.dtype.name)
