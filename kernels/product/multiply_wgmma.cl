// The multiply with vendor/nvidia_wgmma.cl. Four warps together own 64 x SUBTILE_N of the tile, and go on loading
// while the units work. A in 32-bit panels passes through registers.
//
// Parameters: MULTIPLY_DESCRIBED, MULTIPLY_REGISTERS, RESIDENT_GROUPS, STAGES

// With one group on a core, nothing else would fill the pause at each barrier.
#define MULTIPLIES_IN_FLIGHT (RESIDENT_GROUPS == 1 && STAGES > 3)

INLINE void start_multiply(float* sums, __local const uchar* a, __local const uchar* b) {
  uint4 fragments[STEPS];
  if (is_paired_a) {
#pragma unroll
    for (uint step = 0; step < STEPS; ++step) {
      fragments[step] = load_fragment(a, true, warp_row(), step);
    }
    // The last multiply is still reading the registers that the rounded values go to.
    if (MULTIPLIES_IN_FLIGHT) AWAIT_ALL_MULTIPLIES_BUT(0);
#pragma unroll
    for (uint step = 0; step < STEPS; ++step) fragments[step] = rounded(fragments[step]);
  }
  open_multiplies();
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    const ulong right = describe(b, has_panels_b, warp_column(), step);
    if (is_paired_a) {
      const uint4 left = fragments[step];
      MULTIPLY_REGISTERS(sums, left, right, 1);
    } else {
      MULTIPLY_DESCRIBED(sums, describe(a, has_panels_a, warp_row() / 64 * 64, step), right, 1);
    }
  }
  commit_multiplies();
}

// Before a barrier: shows this work-item's own stores to the units, and waits until they have read
// the stage that will be filled next.
INLINE void release_stage(void) {
  if (is_stored_by_items_a | is_stored_by_items_b) show_stores_to_units();
  AWAIT_ALL_MULTIPLIES_BUT(MULTIPLIES_IN_FLIGHT);
}

INLINE void finish_multiplies(float* sums) { await_sums(sums, SUMS); }
