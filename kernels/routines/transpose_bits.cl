// Transposes matrices of bits, whose rows are whole words. An item is a block of 32 x 32 bits.

void transpose_bits(long item, __global const uint* input, __global uint* output, long rows,
                    long columns) {
  const int words_down = (rows + 31) / 32, words_across = (columns + 31) / 32;
  const long strip = (uidx)item / words_down, matrix = (uidx)strip / words_across;
  const int top = (item - strip * words_down) * 32, left = (strip - matrix * words_across) * 32;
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
