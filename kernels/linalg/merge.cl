// One level of divide and conquer for real tridiagonal matrices (Cuppen), or for upper bidiagonal
// ones if IS_SVD, with Gu and Eisenstat's vectors. A merge joins two solved halves, with room for
// `half_size` values each, into one with room for `size`. `spans` has the first column and the
// count of columns for each of a matrix's merges. The left half is full unless the right one is
// empty.
//
// A bidiagonal part has a column more than it has rows. It counts as square with a last row of
// zeros, so its last value is 0 and its last right vector spans its null space. A merge puts the
// row that couples the halves in place of the left one's zeros.
//
// Each function has a work-item for each value of a merge, but `deflate` has one for each merge.

#include "linalg/scalar.cl"
#include "linalg/secular.cl"

// Relative to a merge's largest number, after scaling.
#define TOLERANCE EPSILON

// Lists the halves' values d in ascending order, each with its z and where it came from. They are
// divided by the merge's scale, a power of two. The halves' right `vectors` are held by rows, with
// room for `height` of them. The two null vectors come first.
void sort_terms(long item, __global const int* spans, __global const REAL* diagonal,
                __global const REAL* band, __global const REAL* values,
                __global const REAL* vectors, __global REAL2* terms, __global int* sources,
                __global REAL* scales, long size, long merges, long half_size, long n,
                long height) {
  const idx merge = (uidx)item / (uidx)size, own = item - merge * size;
  const int2 span = vload2((uidx)merge % (uidx)merges, spans);
  if (own >= span.y) return;
  const bool is_joined = span.y > half_size;
  const long joint = (uidx)merge / (uidx)merges * n + span.x + half_size - 1;
  const REAL right = is_joined ? band[joint] : 0;
  const REAL left = IS_SVD && is_joined ? diagonal[joint] : right;
  values += merge * 2 * half_size;
  // A lone half keeps its order. Even NaN gets a place of its own.
#define KEY(i)                         \
  (!is_joined                     ? 0  \
   : IS_SVD && i == half_size - 1 ? -2 \
   : IS_SVD && i == span.y - 1    ? -1 \
                                  : fmax(values[i], (REAL)-MAXFLOAT))
  const REAL key = KEY(own);
  REAL largest = fmax(fmax(fabs(left), fabs(right)), SMALLEST_NORMAL);
  int rank = 0;
#pragma unroll 8
  for (int i = 0; i < span.y; ++i) {
    largest = fmax(largest, fabs(values[i]));
    rank += KEY(i) < key || (KEY(i) == key && i < own);
  }
  // A part that is all zeros keeps its zeros, whatever deflation makes of it.
  const REAL scale = ldexp((REAL)1, ilogb(largest) + 1);
  if (own == 0) scales[merge] = largest > SMALLEST_NORMAL ? scale : 0;

  const bool is_left = own < half_size;
  const long row = 2 * merge * height + (is_left ? half_size - 1 : height);
  const REAL end = vectors[row * half_size + (is_left ? own : own - half_size)];
  const REAL coupling = (is_left ? left : right) / scale, root = sqrt(fabs(coupling));
  const REAL weight = IS_SVD ? coupling : is_left ? root : copysign(root, coupling);
  terms[merge * size + rank] = (REAL2)(values[own] / scale, is_joined ? weight * end : 0);
  sources[merge * size + rank] = own;
}

// Keeps only the terms whose z matters, and rotates those with nearly the same d into one. Each
// term gets the number of the latest pole, and the rotation (c, s) that adds it to that: (0, 1) if
// it starts the pole, and (1, 0) if it stays out.
void deflate(long item, __global const int* spans, __global const REAL2* terms,
             __global REAL2* poles, __global int* counts, __global int* pole_of,
             __global REAL2* rotations, long size, long merges, long half_size) {
  const int total = vload2((uidx)item % (uidx)merges, spans).y;
  const bool has_nulls = IS_SVD && total > half_size;
  const long at = item * size;
  int count = 0;
  REAL2 pole = (REAL2)((REAL)0, (REAL)0), next = total > 0 ? terms[at] : pole;
  for (int i = 0; i < total; ++i) {
    const REAL2 term = next;
    if (i + 1 < total) next = terms[at + i + 1];
    const bool is_null = has_nulls && i < 2;
    const REAL d = IS_SVD && !is_null ? fmax(term.x, TOLERANCE) : term.x;
    REAL2 rotation = (REAL2)((REAL)1, (REAL)0);
    if (is_null || fabs(term.y) > TOLERANCE) {
      if (is_null ? i == 0 : count == IS_SVD || d - pole.x > TOLERANCE) {
        rotation = rotation.yx;
        pole = (REAL2)(d, term.y);
        // The coupling row has no other vector than this, so its z must not vanish.
        if (is_null && !(fabs(pole.y) > TOLERANCE / 16)) pole.y = TOLERANCE / 16;
        ++count;
      } else if (term.y != 0) {
        const REAL length = sqrt(pole.y * pole.y + term.y * term.y);
        rotation = (REAL2)(pole.y, term.y) / length;
        pole.y = length;
      }
      poles[at + count - 1] = pole;
    }
    pole_of[at + i] = count - 1;
    rotations[at + i] = rotation;
  }
  counts[item] = count;
}

// The z for which the roots, as they were found, are exact. Only these give orthogonal vectors.
void refit(long item, __global const REAL2* poles, __global const int* counts,
           __global const REAL2* roots, __global REAL2* fitted, long size) {
  const int own = (uidx)item % (uidx)size, count = counts[(uidx)item / (uidx)size];
  if (own >= count) return;
  const long at = item - own;
  const REAL2 pole = poles[item];
  REAL product = -distance_to(pole.x, roots[at + count - 1]);
#pragma unroll 8
  for (int j = 0; j + 1 < count; ++j) {
    product *= distance_to(pole.x, roots[at + j]) / gap(pole.x, poles[at + j + (j >= own)].x);
  }
  fitted[item] = (REAL2)(pole.x, copysign(sqrt(product), pole.y));
}

// Element k of the right and the left vector of a root, scaled so that no square overflows.
INLINE REAL2 vector_element(REAL2 pole, int k, REAL2 root, REAL over_value) {
  const REAL right = pole.y * (root.y / distance_to(pole.x, root));
  return (REAL2)(right, (k == 0 ? -root.y : pole.x * right) * over_value);
}

// Finds the new values, and the new vectors as columns of weights for the halves' vectors. What a
// merge has no use for is zeros.
void combine(long item, __global const int* spans, __global const REAL2* terms,
             __global const int* sources, __global const REAL* scales, __global const int* counts,
             __global const int* pole_of, __global const REAL2* rotations,
             __global const REAL2* poles, __global const REAL2* roots, __global REAL* values,
             __global REAL* right, __global REAL* left, long size, long merges, long half_size) {
  const idx merge = (uidx)item / (uidx)size, column = item - merge * size;
  const int total = vload2((uidx)merge % (uidx)merges, spans).y;
  const long at = merge * size, first = 2 * half_size * at + column;
  const bool has_left = IS_SVD && WANTS_LEFT;
  for (int i = column < total ? total : 0; i < 2 * half_size; ++i) {
    right[first + i * size] = 0;
    if (has_left) left[first + i * size] = 0;
  }
  if (column >= total) {
    values[item] = 0;
    return;
  }

  // The term that is left of the two null vectors goes last.
  const bool has_nulls = IS_SVD && total > half_size;
  const int own = !has_nulls || column == 0 ? column : column == total - 1 ? 1 : column + 1;
  const int own_pole = pole_of[at + own];
  const bool is_root = own_pole != (own > 0 ? pole_of[at + own - 1] : -1);
  const REAL2 root = is_root ? roots[at + own_pole] : (REAL2)(terms[at + own].x, (REAL)0);
  const REAL value = IS_SVD && is_root ? sqrt(root.x * root.x + root.y) : root.x + root.y;
  values[item] = value * scales[merge];

  const REAL over_value = IS_SVD ? 1 / value : 0;
  REAL2 squares = (REAL2)((REAL)0, (REAL)0), lost = squares;
  const int count = is_root ? counts[merge] : 0;
#pragma unroll 4
  for (int k = 0; k < count; ++k) {
    const REAL2 element = vector_element(poles[at + k], k, root, over_value);
    const REAL2 added = element * element - lost, sum = squares + added;
    lost = (sum - squares) - added;
    squares = sum;
  }
  const REAL2 norms = (REAL)1 / sqrt(squares);

  // Undoes each pole's rotations, from the last.
  REAL2 carried = (REAL2)((REAL)0, (REAL)0);
  int later = -2;
#pragma unroll 4
  for (int i = total - 1; i >= 0; --i) {
    const int k = pole_of[at + i];
    const REAL2 element = vector_element(poles[at + max(k, 0)], k, root, over_value) * norms;
    if (k != later) carried = is_root && k >= 0 ? element : (REAL2)((REAL)0, (REAL)0);
    later = k;
    const REAL2 rotation = rotations[at + i];
    const bool turns_left = !has_nulls || i != 1;
    const REAL2 c = (REAL2)(rotation.x, turns_left ? rotation.x : 1);
    const REAL2 s = (REAL2)(rotation.y, turns_left ? rotation.y : 0);
    const REAL unit = i == own && !is_root;
    const REAL2 weights = s * carried + c * unit;
    carried = c * carried - s * unit;
    right[first + sources[at + i] * size] = weights.x;
    if (has_left) left[first + sources[at + i] * size] = weights.y;
  }
}
