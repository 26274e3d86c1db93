// The multiply on matrix units that read local memory by themselves (PTX's wgmma).
//
// Four warps together own 64 x PART_N of the tile, and go on loading while the units work. A in
// 32-bit panels passes through registers. MULTIPLY_REGISTERS and MULTIPLY_DESCRIBED are the
// instruction's two forms, which the compiler spells out because each sum is an operand.
//
// The driver assembles these instructions only for a target that OpenCL can't ask for. They are
// therefore compiled as comments, which lose their HIDDEN mark when the binary is retargeted.

// With one group on a compute unit, nothing else would fill the pause at each barrier.
#define MULTIPLIES_IN_FLIGHT (RESIDENT_GROUPS == 1 && STAGES > 3)

#define AWAIT_ALL_MULTIPLIES_BUT(count) \
  __asm__ volatile(HIDDEN "wgmma.wait_group.sync.aligned %0;" ::"n"(count) : "memory")

// The descriptor of the rows from `row` on, at one step of k.
INLINE ulong describe(__local const uchar* tile, bool has_panels, uint row, uint step) {
  const uint panel_stride = PANEL_BYTES / 16, eight_lines = 8 * LINE_BYTES / 16, swizzle = 1;
  const uint start = (address_of(tile) + row * LINE_BYTES) / 16 + (panel_stride << 16);
  return as_ulong((uint2)(start + step * (has_panels ? STEP_K * LINE_BYTES : 32) / 16,
                          eight_lines | swizzle << 30));
}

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
  __asm__ volatile(HIDDEN "wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    const ulong right = describe(b, has_panels_b, warp_column(), step);
    if (is_paired_a) {
      const uint4 left = fragments[step];
      MULTIPLY_REGISTERS(sums, left, right);
    } else {
      MULTIPLY_DESCRIBED(sums, describe(a, has_panels_a, warp_row() / 64 * 64, step), right);
    }
  }
  __asm__ volatile(HIDDEN "wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Before a barrier: shows this work-item's own stores to the units, and waits until they have read
// the stage that will be filled next.
INLINE void release_stage(void) {
  if (is_stored_by_items_a | is_stored_by_items_b) {
    __asm__ volatile(HIDDEN "fence.proxy.async.shared::cta;" ::: "memory");
  }
  AWAIT_ALL_MULTIPLIES_BUT(MULTIPLIES_IN_FLIGHT);
}

INLINE void finish_multiplies(float* sums) {
  AWAIT_ALL_MULTIPLIES_BUT(0);
  // Keeps the compiler from reading a sum before the wait.
#pragma unroll
  for (int i = 0; i < SUMS; ++i) __asm__ volatile("" : "+f"(sums[i])::"memory");
}
