// The gradient of a stencil's filter, from one part of the patches. The live rows are those of the
// output's gradient. The compiler writes load_gradient.
//
// Parameters: DEPTH, FIRST_STEP, IS_RAGGED, LANES, LIVE_ROWS, OUTPUT_WIDTH, RESULT, STRIDE_Y, STRIP,
//   TAPS_X, TAPS_Y, TEAM, VECTORS, WIDTH, END_STEP

INLINE void load_last_row(KERNEL_PARAMETERS, Patch patch, idx vector, idx y, LiveRows* gradients) {
  EACH(column, STRIP) {
    const idx x = IS_RAGGED ? min(patch.left + column, OUTPUT_WIDTH - 1) : patch.left + column;
    float values[LANES];
    load_gradient(KERNEL_ARGUMENTS, patch.image, min(y, patch.bottom - 1), x, vector, values);
    EACH(lane, LANES) (*gradients)[LIVE_ROWS - 1][column * LANES + lane] = values[lane];
  }
}

INLINE void walk(KERNEL_PARAMETERS, Patch patch, idx vector, Filter* sums) {
  LiveRows gradients;
  EACH(live, LIVE_ROWS) EACH(i, STRIP * LANES) gradients[live][i] = 0;
  const idx end = min(patch.bottom, END_STEP);
#pragma unroll 1
  for (idx step = patch.top - EARLY_STEPS; step < end; ++step) {
    Inputs inputs;
    load_inputs(KERNEL_ARGUMENTS, patch, vector, step, &inputs);
    move_up(&gradients);
    load_last_row(KERNEL_ARGUMENTS, patch, vector, step + EARLY_STEPS, &gradients);
    EACH(live, LIVE_ROWS) {
      if (step < FIRST_STEP || step + live < patch.top || step + live >= patch.bottom) continue;
      EACH(column, STRIP) EACH(row, STRIDE_Y) EACH(tap, TAPS_X) EACH(i, DEPTH * LANES) {
        if (TAP_ROW(row, live) >= TAPS_Y) continue;
        const float sum = (*sums)[TAP_ROW(row, live)][tap][i];
        const bool exists = !IS_RAGGED || patch.left + column < OUTPUT_WIDTH;
        const float input = exists ? inputs[row][SPOT(column, tap)][i] : 0;
        const float gradient = exists ? gradients[live][column * LANES + i % LANES] : 0;
        (*sums)[TAP_ROW(row, live)][tap][i] = input * gradient + sum;
      }
    }
  }
}

INLINE void compute_stencil(KERNEL_PARAMETERS, idx group, __local float* memory) {
  const Share share = find_share(KERNEL_ARGUMENTS, group);
  Filter sums;
  EACH(row, TAPS_Y) EACH(tap, TAPS_X) EACH(i, DEPTH * LANES) sums[row][tap][i] = 0;
#pragma unroll 1
  for (idx patch = share.first_patch; patch < share.end_patch; patch += TEAM) {
    walk(KERNEL_ARGUMENTS, find_patch(KERNEL_ARGUMENTS, patch), share.vector, &sums);
  }

  // The team adds up one row of taps at a time. A line is the lanes of one tap and depth.
  EACH(row, TAPS_Y) {
    if (row > 0) barrier(CLK_LOCAL_MEM_FENCE);
    EACH(tap, TAPS_X) EACH(i, DEPTH * LANES) {
      memory[(tap * DEPTH * LANES + i) * GROUP_SIZE + item_id()] = sums[0][tap][i];
      // Mesa doesn't unroll this loop over the rows, and would keep sums[row] in memory.
      EACH(later, TAPS_Y - 1) sums[later][tap][i] = sums[later + 1][tap][i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const bool has_vector = share.rank < TEAM && share.first_vector + share.place < VECTORS;
#pragma unroll 1
    for (int i = share.rank; has_vector && i < TAPS_X * DEPTH * LANES; i += TEAM) {
      float total = 0;
#pragma unroll 4
      for (int rank = 0; rank < TEAM; ++rank) {
        total += memory[i * GROUP_SIZE + rank * WIDTH + share.place];
      }
      const idx line = (share.part * TAPS_Y + row) * (TAPS_X * DEPTH) + i / LANES;
      RESULT[(line * VECTORS + share.vector) * LANES + i % LANES] = total;
    }
  }
}
