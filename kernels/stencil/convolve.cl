// A stencil's output, or its input's gradient. The live rows are sums. Only the steps from
// FIRST_STEP up to END_STEP see more than padding. The compiler writes load_filter and the epilogue.
//
// Loading a step ahead costs more in registers than it hides.
//
// Parameters: COLUMN_SUMS, DEPTH, END_STEP, FIRST_OUTPUT_ROW, FIRST_STEP, LANES, LIVE_ROWS,
//   SPREAD_X, SPREAD_Y, STRIDE_Y, STRIP, TAPS_X, TAPS_Y, TEAM, VECTORS, WIDTH

INLINE void add_inputs(const Inputs* inputs, const Filter* filter, LiveRows* sums) {
  EACH(live, LIVE_ROWS) EACH(row, STRIDE_Y) EACH(tap, TAPS_X) EACH(column, STRIP) {
    if (TAP_ROW(row, live) >= TAPS_Y || SPOT(column, tap) % SPREAD_X != 0) continue;
    EACH(i, DEPTH * LANES) {
      (*sums)[live][column * LANES + i % LANES] +=
          (*inputs)[row][SPOT(column, tap) / SPREAD_X][i] * (*filter)[TAP_ROW(row, live)][tap][i];
    }
  }
}

INLINE void walk(KERNEL_PARAMETERS, Patch patch, idx vector, const Filter* filter, Tally* tally) {
  LiveRows sums;
  EACH(live, LIVE_ROWS) EACH(i, STRIP * LANES) sums[live][i] = 0;
  const idx first_ending = (uidx)(patch.top - FIRST_OUTPUT_ROW) / SPREAD_Y;
  idx step = clamp(FIRST_STEP, first_ending - EARLY_STEPS, first_ending);
#pragma unroll 1
  do {
    // Moving is free where it comes right before the multiplications.
    if (step < END_STEP) {
      Inputs inputs;
      load_inputs(KERNEL_ARGUMENTS, patch, vector, step, &inputs);
      move_up(&sums);
      add_inputs(&inputs, filter, &sums);
    } else {
      move_up(&sums);
    }
    EACH(row, SPREAD_Y) {
      const idx y = step * SPREAD_Y + FIRST_OUTPUT_ROW + row;
      if (y < patch.top || y >= patch.bottom) continue;
      float ended[STRIP * LANES];
      EACH(i, STRIP * LANES) ended[i] = sums[row][i];
      epilogue(KERNEL_ARGUMENTS, patch.image, y, patch.left, vector, ended, tally);
    }
  } while (++step * SPREAD_Y + FIRST_OUTPUT_ROW < patch.bottom);
}

INLINE void compute_stencil(KERNEL_PARAMETERS, idx group, __local float* memory) {
  const Share share = find_share(KERNEL_ARGUMENTS, group);
  Filter filter;
  EACH(row, TAPS_Y) EACH(tap, TAPS_X) {
    float values[DEPTH * LANES];
    load_filter(KERNEL_ARGUMENTS, row * TAPS_X + tap, share.vector, values);
    EACH(i, DEPTH * LANES) filter[row][tap][i] = values[i];
  }
  Tally tally;
  clear_tally(&tally);
#pragma unroll 1
  for (idx patch = share.first_patch; patch < share.end_patch; patch += TEAM) {
    walk(KERNEL_ARGUMENTS, find_patch(KERNEL_ARGUMENTS, patch), share.vector, &filter, &tally);
  }
#if COLUMN_SUMS
  if (share.rank < TEAM)
    deposit_tally(&tally, memory, share.rank, TEAM, share.place * LANES, WIDTH * LANES);
  barrier(CLK_LOCAL_MEM_FENCE);
  store_totals(KERNEL_ARGUMENTS, memory, TEAM, WIDTH * LANES, share.part,
               share.first_vector * LANES, VECTORS * LANES);
#endif
}
