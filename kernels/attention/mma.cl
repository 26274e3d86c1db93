// A chain on matrix units that take their operands from registers.
//
// Parameters: DEPTH, INNER, OUTER, TILE_K, TILE_N

#define OUTPUT_PAIRS (DEPTH / 8)

INLINE void multiply_inner(KERNEL_PARAMETERS, Tiles* tiles, idx batch, const idx* rows, idx first,
                           float* scores) {
  AWAIT_ALL_COPY_GROUPS_BUT(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  fill_buffer(KERNEL_ARGUMENTS, tiles, other_buffer(tiles), batch, first + TILE_N);
  EACH(i, INNER * SCORES) scores[i] = 0;
  EACH(i, INNER) EACH(step, DEPTH_STEPS) {
    const uint4 left =
        rounded(load_fragment(own_panel(tiles, i, step), false, warp_row(), step % STEPS));
    __local uchar* panel =
        panel_of(passing_tile(tiles, tiles->reading, passing_of_inner(i)), TILE_N, step);
    EACH(j, TILE_N / 16) {
      const uint4 right = rounded(load_fragment(panel, false, 16 * j, step % STEPS));
      multiply_block(scores + i * SCORES + AT(0, 2 * j), left, right.xz);
      multiply_block(scores + i * SCORES + AT(0, 2 * j + 1), left, right.yw);
    }
  }
}

// Sixteen columns of a passing matrix at one step of its rows, in weight_fragment's order.
INLINE uint4 load_columns(__local const uchar* tile, int column, int step) {
  tile += column / TILE_K * TILE_N * LINE_BYTES;
  if (!IS_32_BIT) return load_fragment(tile, true, column % TILE_K, step);
  tile += step * STEP_K * LINE_BYTES;
#define ELEMENT(down, across) \
  *(__local const uint*)(tile + in_lines(2 * member() + down, column % TILE_K + lane() / 4 + across))
  return rounded((uint4)(ELEMENT(0, 0), ELEMENT(0, 8), ELEMENT(1, 0), ELEMENT(1, 8)));
#undef ELEMENT
}

INLINE void multiply_outer(Tiles* tiles, const float* weights, float* sums) {
  EACH(i, OUTER) EACH(step, TILE_N / STEP_K) {
    const uint4 left = weight_fragment(weights + i * SCORES, step);
    EACH(j, DEPTH / 16) {
      const uint4 right =
          load_columns(passing_tile(tiles, tiles->reading, passing_of_outer(i)), 16 * j, step);
      multiply_block(sums + AT(0, i * OUTPUT_PAIRS + 2 * j), left, right.xz);
      multiply_block(sums + AT(0, i * OUTPUT_PAIRS + 2 * j + 1), left, right.yw);
    }
  }
  tiles->reading = other_buffer(tiles);
}
