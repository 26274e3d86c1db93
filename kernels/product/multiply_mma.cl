// The multiply on matrix units that take their operands from registers (PTX's mma.sync).
//
// Each warp of 32 work-items owns PART_M x PART_N of the tile, as blocks of 16 x 8 sums.
// INSTRUCTION names the instruction with its shape and types.

#define MULTIPLIES_IN_FLIGHT 0

INLINE void multiply_block(float* sums, uint4 a, uint2 b) {
  __asm__(INSTRUCTION " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
}

INLINE void start_multiply(float* sums, __local const uchar* a, __local const uchar* b) {
#pragma unroll
  for (uint step = 0; step < STEPS; ++step) {
    uint4 left[PART_M / 16];
#pragma unroll
    for (uint i = 0; i < PART_M / 16; ++i) {
      left[i] = rounded(load_fragment(a, has_panels_a, warp_row() + 16 * i, step));
    }
#pragma unroll
    for (uint j = 0; j < PART_N / 8; j += 2) {
      const uint4 right = rounded(load_fragment(b, has_panels_b, warp_column() + 8 * j, step));
#pragma unroll
      for (uint i = 0; i < PART_M / 16; ++i) {
        multiply_block(sums + BLOCK(i, j), left[i], right.xz);
        multiply_block(sums + BLOCK(i, j + 1), left[i], right.yw);
      }
    }
  }
}

INLINE void release_stage(void) {}
INLINE void finish_multiplies(float* sums) {}
