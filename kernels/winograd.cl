// The transforms of cc/passes/convolution/winograd.cc. An item is one channel of one tile of SIDE x SIDE pixels;
// tiles start 4 pixels apart. ENTRIES is a matrix of 6 rows and SIDE columns, which is applied
// along both axes. Each of the 36 points has a plane of its own, with a value for each item.

#pragma OPENCL FP_CONTRACT ON

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)
#define SIZES \
  long items, long height, long width, long channels, long down, long across, long top, long left

// A tile's first pixel. If that lies in the padding, these have wrapped around.
typedef struct {
  uint offset, y, x;
} Corner;

INLINE Corner corner_of(uint item, uint height, uint width, uint channels, uint down, uint across,
                        uint top, uint left) {
  const uint tile = item / channels, strip = tile / across, image = strip / down;
  const uint y = (strip - image * down) * 4 - top, x = (tile - strip * across) * 4 - left;
  return (Corner){((image * height + y) * width + x - tile) * channels + item, y, x};
}

#define CORNER corner_of(item, height, width, channels, down, across, top, left)
#define EXISTS(i, j) (corner.y + i < (uint)height & corner.x + j < (uint)width)
#define PIXEL(i, j) image[corner.offset + (i * (uint)width + j) * (uint)channels]
#define POINT(p, q) points[(6 * p + q) * (uint)items + (uint)item]

// Adds a term, unless the matrix has a zero for it. The compiler knows which.
INLINE void add_term(float* sum, int point, int position, float value) {
  const float matrix[6 * SIDE] = {ENTRIES};
  if (matrix[point * SIDE + position] != 0) *sum += matrix[point * SIDE + position] * value;
}

INLINE void to_points(long item, __global const STORED* image, __global float* points, SIZES) {
  const Corner corner = CORNER;
  float rows[SIDE][6];
  EACH(i, SIDE) {
    EACH(q, 6) rows[i][q] = 0;
    EACH(j, SIDE) {
      const float value = EXISTS(i, j) ? WIDEN(PIXEL(i, j)) : 0;
      EACH(q, 6) add_term(&rows[i][q], q, j, value);
    }
  }
  EACH(p, 6) EACH(q, 6) {
    float sum = 0;
    EACH(i, SIDE) add_term(&sum, p, i, rows[i][q]);
    POINT(p, q) = sum;
  }
}

INLINE void from_points(long item, __global const STORED* points, __global float* image, SIZES) {
  const Corner corner = CORNER;
  float rows[6][SIDE];
  EACH(p, 6) {
    EACH(j, SIDE) rows[p][j] = 0;
    EACH(q, 6) {
      const float value = POINT(p, q);
      EACH(j, SIDE) add_term(&rows[p][j], q, j, value);
    }
  }
  EACH(i, SIDE) EACH(j, SIDE) {
    float sum = 0;
    EACH(p, 6) add_term(&sum, p, i, rows[p][j]);
    if (EXISTS(i, j)) PIXEL(i, j) = sum;
  }
}
