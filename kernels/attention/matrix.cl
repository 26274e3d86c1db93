// What the forms for matrix units share. Each warp owns sixteen rows, and its scores come out of
// one product in just the registers from which the next one takes them.
//
// A matrix lies in local memory as panels of TILE_K columns, each a stack of lines (see
// vendor/nvidia.cl). The own matrices stay there. The passing ones take turns in two
// buffers, so that the next are on their way while these are multiplied.
//
// Parameters: DEPTH, EXIT_UNTIL_EDITED, INNER, IS_BFLOAT16, IS_FLOAT16, IS_RAGGED, ITEM_ROWS,
//   OWN_SIZE, PASSING_MATRICES, PASSING_SIZE, STORED, TILE_K, TILE_M, TILE_N

#define PANELS ((DEPTH + TILE_K - 1) / TILE_K)
#define DEPTH_STEPS (DEPTH / STEP_K)
#define OWN_BYTES (PANELS * TILE_M * LINE_BYTES)
#define PASSING_BYTES (PANELS * TILE_N * LINE_BYTES)
#define BUFFER_BYTES (PASSING_MATRICES * PASSING_BYTES)

typedef struct {
  __local uchar* memory;
  uint reading;  // The offset of one buffer or the other.
  idx end;       // Of the stretch of the passing axis that is multiplied.
} Tiles;

INLINE int tile_row(int row) { return warp_row() + lane() / 4 + 8 * row; }

// The subtraction is kept apart, as `largest` is a logit that has been rounded.
INLINE float softmax_of(float logit, float largest, float log_total) {
  float distance, power;
  __asm__("sub.rn.f32 %0, %1, %2;" : "=f"(distance) : "f"(logit), "f"(largest));
  __asm__("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(distance * M_LOG2E_F - log_total));
  return power;
}

INLINE void combine_in_team(Tiles* tiles, float* values, bool takes_largest) {
  EACH(row, ITEM_ROWS) EACH(round, 2) {
    float other;
    __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
                     : "=f"(other)
                     : "f"(values[row]), "r"(1 << round));
    values[row] = takes_largest ? fmax(values[row], other) : values[row] + other;
  }
}

// Copies `lines` rows from `first` on. Eight work-items fill a line.
INLINE void start_loading(Matrix matrix, idx first, int lines, bool is_ragged, idx rows,
                          __local uchar* tile) {
  const int line = item_id() / 8, column = item_id() % 8 * (TILE_K / 8);
  const uint to = address_of(tile) + in_lines(line, column);
  __global const STORED* from = matrix.data + ((first + line) * matrix.stride + column);
  EACH(turn, lines / (GROUP_SIZE / 8)) EACH(panel, PANELS) {
    const int down = turn * (GROUP_SIZE / 8);
    const bool exists =
        (!is_ragged | (first + line + down < rows)) & (panel * TILE_K + column < matrix.depth);
    start_copy(to + (panel * lines + down) * LINE_BYTES, from + down * matrix.stride + panel * TILE_K,
               exists, 16);
  }
}

INLINE __local uchar* passing_tile(const Tiles* tiles, uint buffer, int which) {
  return tiles->memory + INNER * OWN_BYTES + buffer + which * PASSING_BYTES;
}

INLINE uint other_buffer(const Tiles* tiles) { return BUFFER_BYTES - tiles->reading; }

INLINE void fill_buffer(KERNEL_PARAMETERS, const Tiles* tiles, uint buffer, idx batch, idx first) {
  if (first < tiles->end) {
    EACH(i, PASSING_MATRICES) {
      start_loading(passing_matrix(KERNEL_ARGUMENTS, batch, i), first, TILE_N, IS_RAGGED, PASSING_SIZE,
                    passing_tile(tiles, buffer, i));
    }
  }
  end_copy_group();
}

// The panel of a tile of `lines` rows that holds a step of the depth.
INLINE __local uchar* panel_of(__local uchar* tile, int lines, int step) {
  return tile + step / STEPS * lines * LINE_BYTES;
}

INLINE __local uchar* own_panel(const Tiles* tiles, int which, int step) {
  return panel_of(tiles->memory + which * OWN_BYTES, TILE_M, step);
}

INLINE void open_tiles(KERNEL_PARAMETERS, Tiles* tiles, idx batch, idx first_own, idx first, idx end,
                       __local uchar* memory) {
  __asm__ volatile(EXIT_UNTIL_EDITED);
  tiles->memory = memory;
  tiles->reading = 0;
  tiles->end = end;
  EACH(i, INNER) {
    start_loading(own_matrix(KERNEL_ARGUMENTS, batch, i), first_own, TILE_M, true, OWN_SIZE,
                  memory + i * OWN_BYTES);
  }
  fill_buffer(KERNEL_ARGUMENTS, tiles, 0, batch, first);
}

// One step of a tile of weights, as the left operand of a product. In 32 bits the step's columns
// come in the order 0, 2, 4, 6, 1, 3, 5, 7.
INLINE uint4 weight_fragment(const float* weights, int step) {
#if IS_FLOAT16 || IS_BFLOAT16
#if IS_FLOAT16
#define PAIR_TYPE "f16x2"
#else
#define PAIR_TYPE "bf16x2"
#endif
  uint pairs[4];
  EACH(i, 4) {
    __asm__("cvt.rn." PAIR_TYPE ".f32 %0, %2, %1;"
            : "=r"(pairs[i])
            : "f"(weights[8 * step + 2 * i]), "f"(weights[8 * step + 2 * i + 1]));
  }
  return (uint4)(pairs[0], pairs[1], pairs[2], pairs[3]);
#else
  weights += 4 * step;
  return rounded(as_uint4((float4)(weights[0], weights[2], weights[1], weights[3])));
#endif
}
