"""Region proposals. The CPU has no kernel for them, so they are composed of its other ops."""

import numpy as np
import tensorflow as tf

from ..rows import Row, data, distinct, generated, normal


def _anchors(rng, dtype):
    corners = rng.uniform(0, 20, (3, 4, 2, 2))
    return np.concatenate([corners, corners + rng.uniform(2, 12, corners.shape)], -1).reshape(
        3, 4, 8
    )


def reference(scores, deltas, info, anchors, threshold, before, least, post_nms_topn):
    anchors = np.reshape(anchors, (-1, 4))
    regions = np.zeros((len(scores), post_nms_topn, 4), "float32")
    chances = np.zeros(regions.shape[:2], "float32")
    for i, (height, width, scale, *_) in enumerate(info.numpy()):
        score, delta = np.ravel(scores[i]), np.reshape(deltas[i], (-1, 4))
        sides = anchors[:, 2:] - anchors[:, :2]
        centres = (anchors[:, 2:] + anchors[:, :2]) / 2 + delta[:, :2] * sides
        sides = sides * np.minimum(np.exp(delta[:, 2:]), 1000 / 16)
        boxes = np.hstack([centres - sides / 2, centres + sides / 2]).clip(0, [height, width] * 2)
        best = np.argsort(-score)[: int(before)]
        best = best[(boxes[best, 2:] - boxes[best, :2]).min(1) >= least.numpy() * scale]
        kept = best[
            tf.image.non_max_suppression(
                boxes[best].astype("f4"), score[best], post_nms_topn, threshold
            ).numpy()
        ]
        regions[i, : len(kept)], chances[i, : len(kept)] = boxes[kept], score[kept]
    return regions, chances


INFO = data([[24, 30, 1, 0, 0], [20, 18, 2, 0, 0]])
INPUTS = distinct(2, 3, 4, 2), normal(2, 3, 4, 8, scale=0.4), INFO, generated(_anchors)

ROWS = [
    Row(
        "GenerateBoundingBoxProposals",
        *INPUTS,
        0.2,
        before,
        2,
        post_nms_topn=after,
        reference=reference,
        diff=0,
        tol=5,
    )
    for before, after in ((16, 5), (100, 30))
]
