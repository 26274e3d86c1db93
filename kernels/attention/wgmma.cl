// A chain on matrix units that read local memory by themselves. While one work-group of four
// warps waits for them, the others on the core work out their weights.
//
// Parameters: INNER, MULTIPLY_OWN, MULTIPLY_WEIGHTS, OUTER, TILE_K, TILE_N

// The outer products take a whole panel at a time.
#define OUTPUT_PAIRS (PANELS * TILE_K / 8)

INLINE void multiply_inner(KERNEL_PARAMETERS, Tiles* tiles, idx batch, const idx* rows, idx first,
                           float* scores) {
  AWAIT_ALL_COPY_GROUPS_BUT(0);
  show_stores_to_units();
  barrier(CLK_LOCAL_MEM_FENCE);
  // Their first step overwrites them.
  EACH(i, INNER * SCORES) __asm__ volatile("" : "=f"(scores[i]));
  open_multiplies();
  EACH(i, INNER) EACH(step, DEPTH_STEPS) {
    float* sums = scores + i * SCORES;
    __local uchar* tile = passing_tile(tiles, tiles->reading, passing_of_inner(i));
    const ulong right = describe(panel_of(tile, TILE_N, step), false, 0, step % STEPS);
    const ulong left = describe(own_panel(tiles, i, step), false, 0, step % STEPS);
    if (step == 0) {
      MULTIPLY_OWN(sums, left, right, 0);
    } else {
      MULTIPLY_OWN(sums, left, right, 1);
    }
  }
  commit_multiplies();
  fill_buffer(KERNEL_ARGUMENTS, tiles, other_buffer(tiles), batch, first + TILE_N);
  await_sums(scores, INNER * SCORES);
}

INLINE void multiply_outer(Tiles* tiles, const float* weights, float* sums) {
  EACH(i, OUTER) {
    uint4 fragments[TILE_N / STEP_K];
    EACH(step, TILE_N / STEP_K) fragments[step] = weight_fragment(weights + i * SCORES, step);
    pin_sums(sums + AT(0, i * OUTPUT_PAIRS), AT(0, OUTPUT_PAIRS));
    open_multiplies();
    EACH(step, TILE_N / STEP_K) EACH(panel, PANELS) {
      float* part = sums + AT(0, i * OUTPUT_PAIRS + panel * TILE_K / 8);
      const uint4 left = fragments[step];
      __local uchar* tile = passing_tile(tiles, tiles->reading, passing_of_outer(i));
      MULTIPLY_WEIGHTS(part, left, describe(tile, true, panel * TILE_N, step), 1);
    }
    commit_multiplies();
  }
  await_sums(sums, AT(0, OUTER * OUTPUT_PAIRS));
  tiles->reading = other_buffer(tiles);
}
