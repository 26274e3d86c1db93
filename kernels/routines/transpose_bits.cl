// Transposes matrices of bits, whose rows are whole words. An item is a block of 32 x 32 bits.
// Neighbouring items cover PATCH x PATCH blocks, and so share lines of the cache on both sides.

// Unless it is inlined, AMD's compiler gives it too few registers.
INLINE void transpose_bits(long item, __global const uint* input, __global uint* output, long rows,
                           long columns) {
  const int words_down = (rows + 31) / 32, words_across = (columns + 31) / 32;
  const uidx patches_across = (words_across + PATCH - 1) / PATCH;
  const uidx patches = patches_across * ((words_down + PATCH - 1) / PATCH);
  const long matrix = (uidx)item / (PATCH * PATCH) / patches;
  const uidx patch = (uidx)item / (PATCH * PATCH) % patches;
  const int top = (patch / patches_across * PATCH + (uidx)item % PATCH) * 32;
  const int left = (patch % patches_across * PATCH + (uidx)item / PATCH % PATCH) * 32;
  if (top >= rows || left >= columns) return;
  input += matrix * rows * words_across + left / 32;
  output += (matrix * columns + left) * words_down + top / 32;

  uint block[32];
#pragma unroll
  for (int i = 0; i < 32; ++i) block[i] = input[(idx)min(top + i, (int)rows - 1) * words_across];
  // Each round exchanges the two off-diagonal quarters of every square, and halves the squares.
#pragma unroll
  for (int round = 4; round >= 0; --round) {
    const int side = 1 << round;
    const uint low_halves = UINT_MAX / ((1u << side) + 1);
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      if (i & side) continue;
      const uint difference = (block[i] >> side ^ block[i | side]) & low_halves;
      block[i] ^= difference << side;
      block[i | side] ^= difference;
    }
  }
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    if (left + i < columns) output[i * words_down] = block[i];
  }
}
