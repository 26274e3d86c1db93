"""How the sweep calls each op at a size that users bring.

A recipe serves the ops whose names match it, and each op takes the arguments that its definition
names. Among inputs, a tuple is the shape of random elements, or of a variable that holds them. An
op without a recipe is taken to be element-wise if all its inputs have one type.
"""

# ruff: noqa: C408
from typing import Any

import numpy as np
import tensorflow as tf

_RNG = np.random.default_rng(0)


class Recipe:
    """`rest` serves the inputs that aren't named. `flops` is for ops that arithmetic bounds."""

    def __init__(
        self, pattern: str, rest: Any = None, flops: float = 0, /, **arguments: Any
    ) -> None:
        self.pattern, self.rest, self.flops, self.arguments = pattern, rest, flops, arguments


def elementwise(n: int) -> Recipe:
    return Recipe(".*", (256 * n, 1024))


def recipes(n: int) -> list[Recipe]:
    """The first that matches counts. Sizes grow with `n`, which is 64 for a GPU."""
    families = _arrays, _indexing, _sparse, _images, _windows, _algebra, _sequences, _draws
    return [recipe for family in families for recipe in family(n)]


def _ids(limit: int, *shape: int) -> np.ndarray:
    """A few are much commoner than the rest."""
    return (_RNG.random(shape) ** 3 * limit).astype(np.int64)


# fmt: off
def _arrays(n: int) -> list[Recipe]:
    rows = 256 * n
    x, stack = (rows, 1024), (n, 512, 512)
    box = dict(begin=[1, 1], end=[rows, 1001], strides=[1, 1])
    return [
        Recipe("All|Any|EuclideanNorm|Max|Mean|Min|Prod|Sum|ArgM..", x, reduction_indices=1,
               dimension=1),
        Recipe("Cum.*|Roll|ConcatV2|Concat|Pack|AddN", x, axis=0, concat_dim=1,
               shift=5, values=[x, x], inputs=[x, x]),
        Recipe("Split|SplitV|Unpack", (4, rows, 256), split_dim=2, num_split=2, num=4,
               size_splits=[100, 156]),
        Recipe("Reverse(V2)?", x, dims=[False, True], axis=[1]),
        Recipe("(Conjugate)?Transpose", (n, 64, 64, 64), perm=[0, 3, 1, 2]),
        Recipe("Pad|PadV2|MirrorPad.*", x, paddings=[[2, 2], [3, 3]], constant_values=1.0,
               mode="REFLECT"),
        Recipe("Slice|StridedSlice|StridedSliceGrad", x, size=[-1, 1000], shape=list(x),
               dy=(rows - 1, 1000), **box),
        Recipe(".*StridedSlice(Assign|Update)", x, value=(rows - 1, 1000), **box),
        Recipe("Tile|BroadcastTo", (rows // 4, 1), multiples=[4, 1024], shape=[rows // 4, 4096]),
        Recipe("Fill|Empty", dims=list(x), shape=list(x), value=1.0, dtype=tf.float32, init=True),
        Recipe("Range|LinSpace", start=0.0, limit=256.0 * rows, delta=1.0, stop=1.0,
               num=256 * rows),
        Recipe("Cast|Bitcast", x, DstT=tf.float16, type=tf.float16),
        Recipe("Select.*|Logical.*|CheckNumerics.*|Assign...VariableOp", x, message=""),
        Recipe("DebugNumericSummaryV2", x, tensor_debug_mode=3),
        Recipe("BiasAdd.*", x, bias=(1024,)),
        Recipe("Bucketize", x, boundaries=np.linspace(0, 1, 100).tolist()),
        Recipe("FakeQuant.*PerChannel.*", x, min=np.zeros(1024), max=np.ones(1024)),
        Recipe("FakeQuant.*Vars.*|QuantizeAndDeq.*V3", x, min=0.0, max=1.0, input_min=0.0,
               input_max=1.0, num_bits=8),
        Recipe("FakeQuant.*|QuantizeAndDeq.*", x, input_min=0.0, input_max=1.0),
        Recipe("Polygamma|Zeta", x, a=lambda: tf.ones(x), x=lambda: tf.random.uniform(x, 2, 5)),
        Recipe("Cross", (rows * 256, 3)),
        Recipe("Diag", (64 * n,)),
        Recipe("DiagPart", (64 * n, 64 * n)),
        Recipe("Matrix(Set)?Diag.*|MatrixBandPart", stack, diagonal=stack[:2], k=0, num_rows=-1,
               num_cols=-1, padding_value=0.0, num_lower=-1, num_upper=0),
        Recipe("DataFormat.*", x=[0, 1, 2, 3]),
        Recipe("ResourceApply.*", 0.5, global_step=1, lr_power=-0.5, grad=x, delta=x, resource=x),
    ]


def _indexing(n: int) -> list[Recipe]:
    count, rows = 4096 * n, 1024 * n
    table, data, ids = (rows, 64), (count, 64), _ids(rows, count)
    logits, vector = (16 * n, 32000), (64 * count,)
    pieces = dict(indices=np.array_split(_RNG.permutation(count), 2), data=[(count // 2, 64)] * 2)
    return [
        Recipe(".*(GatherNd|ScatterNd.*)|TensorScatter.*", table, indices=ids[:, None],
               updates=data, shape=np.array(table), resource=table, dtype=tf.float32),
        Recipe("(Resource)?Gather(V2)?|ResourceScatter.*|Inplace.*", table, indices=ids, i=ids,
               updates=data, v=data, axis=0, resource=table, dtype=tf.float32),
        Recipe("ResourceSparseApply.*", 0.5, global_step=1, lr_power=-0.5, resource=table,
               grad=(rows // 2, 64), indices=np.arange(0, rows, 2)),
        Recipe("UnsortedSegment.*", data, segment_ids=ids, num_segments=rows),
        Recipe("Segment.*", data, segment_ids=np.sort(ids)),
        Recipe("SparseSegment.*", data, indices=ids, segment_ids=np.arange(count) // 4,
               num_segments=rows, grad=table, output_dim0=rows, dense_output_dim0=rows),
        Recipe("DynamicPartition", data, partitions=ids % 4, num_partitions=4),
        Recipe(".*DynamicStitch", **pieces),
        Recipe("OneHot", indices=ids[:16384] % 1000, depth=1000, on_value=1.0, off_value=0.0),
        Recipe(".*Bincount|Unique.*", _ids(rows, 16 * count), size=np.array(rows), weights=(0,)),
        Recipe("HistogramFixedWidth", vector, value_range=[0.0, 1.0], nbins=100),
        Recipe("Where", vector),
        Recipe("(Lower|Upper)Bound", (n, 65536), sorted_inputs=np.sort(_RNG.random((n, 1024)))),
        Recipe("TopKV2|ApproxTopK|InTopK.*|SparseSoftmaxCross.*", logits, k=5, targets=ids[:16 * n],
               labels=ids[:16 * n] % 32000),
        Recipe("NonMaxSuppression.*", boxes=_boxes(200 * n), scores=(200 * n,), max_output_size=300,
               iou_threshold=0.5, score_threshold=0.0, soft_nms_sigma=0.0),
        Recipe("GenerateBoundingBoxProposals", scores=(2, n, 64, 3), bbox_deltas=(2, n, 64, 12),
               image_info=np.tile([999, 999, 1, 999, 999], (2, 1)), nms_threshold=0.7, min_size=1.0,
               anchors=900 * _boxes(192 * n).reshape(n, 64, 12), pre_nms_topn=30 * n),
    ]


def _boxes(count: int) -> np.ndarray:
    corners = _RNG.uniform(0, 0.7, (count, 2))
    return np.concatenate([corners, corners + _RNG.uniform(0.05, 0.3, (count, 2))], 1)


def _sparse(n: int) -> list[Recipe]:
    side = 1024 * n
    flat = np.unique(_RNG.integers(side * side, size=16 * side))
    where, values, shape = np.stack(np.divmod(flat, side), 1), flat.shape, np.array([side, side])
    splits, every = np.searchsorted(where[:, 0], np.arange(side + 1)), np.arange(len(flat))
    few = np.argwhere(_RNG.random((64 * n, 4096)) < 0.05)

    def matrix(indices: np.ndarray = where, size: Any = shape) -> Any:
        return tf.raw_ops.SparseTensorToCSRSparseMatrix(
            indices=indices, values=tf.ones(len(indices)), dense_shape=size)

    return [
        Recipe("SparseConcat", indices=[where] * 2, values=[values] * 2, shapes=[shape] * 2,
               concat_dim=1),
        Recipe("Sparse(Reorder|Reshape)", input_indices=_RNG.permutation(where),
               input_values=values, input_shape=shape, new_shape=np.array([side // 2, -1])),
        Recipe("SparseSliceGrad", where, backprop_val_grad=values, input_start=[0, 0]),
        Recipe("Sparse(Slice|Split|FillEmptyRows.*|TensorToCSR.*)|RaggedFillEmptyRows.*", values,
               indices=where, shape=shape, dense_shape=shape, start=[1, 1], size=shape // 2,
               split_dim=1, num_split=2, default_value=0.0, reverse_index_map=every,
               value_rowids=where[:, 0], nrows=side),
        Recipe("SparseTensorDenseMatMul", a_indices=where, a_values=values, a_shape=shape,
               b=(side, 128)),
        Recipe("SparseToDense|DenseToCSRSparseMatrix", few, output_shape=np.array([64 * n, 4096]),
               sparse_values=(len(few),), default_value=0.0, dense_input=(64 * n, 4096)),
        Recipe("CSRSparseMatrixToDense", lambda: matrix(few, [64 * n, 4096]), type=tf.float32),
        Recipe("SparseMatrixMatMul", matrix, b=(side, 128)),
        Recipe("SparseMatrixMul", matrix, b=2.0),
        Recipe("(CSR)?SparseMatrix.*", matrix, type=tf.float32, index=0, alpha=1.0, beta=1.0,
               dense_shape=shape),
        Recipe("RaggedRange", starts=0, limits=np.diff(splits), deltas=1),
        Recipe("Ragged.*", (len(flat), 8), params_nested_splits=[splits], indices=_ids(side, side),
               OUTPUT_RAGGED_RANK=1, rt_nested_splits=[splits], row_partition_tensors=[splits],
               row_partition_types=["ROW_SPLITS"], shape=-1, default_value=0.0),
    ]


def _images(n: int) -> list[Recipe]:
    photos, maps, count = (n, 300, 300, 3), (n, 56, 56, 64), 16 * n
    turn = np.tile([0.98, -0.17, 28, 0.17, 0.98, -22, 0, 0], (n, 1))
    return [
        Recipe("Adjust.*|HSVToRGB|RGBToHSV", photos, contrast_factor=1.2, delta=0.1, scale=1.2),
        Recipe("ResizeNearestNeighborGrad", maps, size=[28, 28]),
        Recipe("Resize.*|ScaleAndTranslate.*", photos, size=[224, 224], grads=(n, 224, 224, 3),
               scale=[0.75, 0.75], translation=[0.0, 0.0]),
        Recipe("ImageProjective.*", photos, transforms=turn, output_shape=[300, 300],
               fill_value=0.0, interpolation="BILINEAR"),
        Recipe("CropAndResize.*", maps, boxes=_boxes(count), box_ind=_ids(n, count),
               crop_size=[14, 14], grads=(count, 14, 14, 64), image_size=list(maps), T=tf.float32),
        Recipe("SpaceTo.*|DepthToSpace|BatchToSpace.*", (4 * n, 28, 28, 64), block_size=2,
               block_shape=[2, 2], paddings=[[0, 0]] * 2, crops=[[0, 0]] * 2),
        Recipe("FusedBatchNorm.*", (64,), x=maps, y_backprop=maps),
        Recipe("LRN.*", maps),
    ]


def _windows(n: int) -> list[Recipe]:
    found = []
    for name, space in ("3D|Volume", (16, 28, 28)), ("", (56, 56)):
        maps, halved = (n, *space, 64), (n, *(size // 2 for size in space), 64)
        taps, ones = (3,) * len(space), [1] * len(maps)
        twos, kind = [1, *[2] * len(space), 1], f"(?=.*({name}))"
        sizes = dict(input_sizes=list(maps), strides=ones, padding="SAME")
        pool = dict(ksize=[1, *taps, 1], strides=twos, padding="SAME", orig_output=halved,
                    argmax=lambda shape=halved: _random_positions(shape))
        found += [
            Recipe(f"{kind}Conv.*", maps, 2 * np.prod([*maps, *taps, 64.0]), filter=(*taps, 64, 64),
                   filter_sizes=[*taps, 64, 64], **sizes),
            Recipe(f"{kind}Depthwise.*", maps, filter=(3, 3, 64, 1), filter_sizes=[3, 3, 64, 1],
                   **sizes),
            Recipe(f"{kind}Dilation.*", maps, filter=(3, 3, 64), rates=ones, **sizes),
            Recipe(f"{kind}.*Pool.*GradGrad.*", maps, **pool),
            Recipe(f"{kind}.*Pool.*", maps, grad=halved, orig_input_shape=list(maps), **pool),
            Recipe(f"{kind}Extract.*", maps, ksizes=twos, rates=ones, strides=twos, padding="SAME"),
        ]
    return found


def _random_positions(shape: tuple[int, ...]) -> Any:
    return tf.random.uniform(shape, 0, np.prod(shape[1:]), tf.int64)


def _algebra(n: int) -> list[Recipe]:
    side, stack = 16 * n, (4 * n, 256, 256)
    cube, long = float(side) ** 3, 1024 * n

    def positive() -> Any:
        a = tf.random.normal((side, side))
        return tf.matmul(a, a, transpose_b=True) / side + tf.eye(side)

    def diagonals() -> Any:
        return tf.random.uniform((16, 3, long)) + [[0.0], [3.0], [0.0]]

    return [
        Recipe("MatMul", (4 * side, 4 * side), 128 * cube),
        Recipe("BatchMatMul.*|Einsum", stack, 2 * np.prod([*stack, 256.0]), inputs=[stack] * 2,
               equation="bij,bkj->bik", Tout=tf.float32),
        Recipe("Cholesky", positive, cube / 3),
        Recipe("Lu|.*MatrixDeterminant|MatrixSolve", positive, 2 * cube / 3, rhs=(side, 1)),
        Recipe("MatrixTriangularSolve", positive, rhs=(side, 1)),
        Recipe("MatrixInverse|Qr", positive, 2 * cube),
        Recipe("SelfAdjointEigV2|Svd", positive, 10 * cube),
        Recipe("TridiagonalSolve", diagonals, rhs=(16, long, 1)),
        Recipe("TridiagonalMatMul", (16, 1, long), rhs=(16, long, 16)),
        Recipe("I?R?FFT", (128 * n, 1024), fft_length=[1024]),
        Recipe("I?R?FFT[2N]D", (2 * n, 256, 256), fft_length=[256, 256], axes=[1, 2]),
        Recipe("I?R?FFT3D", (n, 64, 64, 64), fft_length=[64, 64, 64]),
    ]


def _sequences(n: int) -> list[Recipe]:
    steps, units = 100, 256
    state, series, flops = (n, units), (steps, n, units), 16.0 * n * units**2
    cell = dict(w=(2 * units, 4 * units), b=(4 * units,), use_peephole=False, seq_len_max=steps,
                **dict.fromkeys(("wci", "wcf", "wco"), (units,)), cs_prev=state, h_prev=state)
    letters = np.argwhere(np.ones((n, 40)))
    return [
        Recipe("ReverseSequence", (n, 1024, 256), seq_lengths=_ids(1024, n), seq_dim=1),
        Recipe("LSTMBlockCell.*", state, flops, **cell),
        Recipe("BlockLSTM.*", series, steps * flops, **cell),
        Recipe("GRUBlockCell.*", state, flops * 3 / 4, w_ru=(2 * units, 2 * units),
               w_c=(2 * units, units), b_ru=(2 * units,), b_c=(units,)),
        Recipe("CudnnRNN(V.)?", (1, *state), steps * flops, input=series,
               params=(8 * units * (units + 1),), sequence_lengths=[steps] * n),
        Recipe("CTCLoss.*", (200, n, 32), labels_indices=letters, sequence_length=[200] * n,
               labels_values=1 + _ids(30, len(letters))),
    ]


def _draws(n: int) -> list[Recipe]:
    shape = [256 * n, 1024]
    source = dict(seed=[1, 2], key=[1], counter=[1, 2], alg=1, algorithm=1, delta=1,
                  resource=np.array([1, 2, 3]))
    return [
        Recipe("Stateless.*Multinomial", (16 * n, 32000), num_samples=1, **source),
        Recipe("Multinomial", (16 * n, 32000), num_samples=1),
        Recipe("RandomShuffle", (4096 * n, 64)),
        Recipe("StatelessShuffle", (4096 * n, 64), **source),
        Recipe("Random(Gamma|PoissonV2)", 2.5, shape=shape),
        Recipe("RandomUniformInt", shape=shape, minval=0, maxval=1000),
        Recipe("Random(Uniform|StandardNormal)|TruncatedNormal", shape=shape, dtype=tf.float32),
        Recipe("State.*Int(V2)?", shape=shape, minval=0, maxval=1000, dtype=tf.int64, **source),
        Recipe("State(less|ful).*|Rng.*", 2.5, shape=shape, counts=20.0, probs=0.3,
               dtype=tf.float32, **source),
    ]
# fmt: on
