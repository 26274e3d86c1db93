// The WIDTH elements of an operand that a work-item loads at a time.
//
// Parameters: FN, STORED, WIDTH

typedef union {
#if WIDTH == 1
  STORED whole;
#else
  VECTOR(STORED, WIDTH) whole;
#endif
  STORED elements[WIDTH];
} FN(Piece);

// Zeros if it is not wanted, or lies in the padding.
INLINE FN(Piece) FN(load_piece)(KERNEL_PARAMETERS, Tile tile, bool is_wanted, idx row, idx k) {
  idx offset;
  const bool exists = FN(locate)(KERNEL_ARGUMENTS, tile.batch,
                                 FN(row_term)(KERNEL_ARGUMENTS, tile.batch, tile.FN(row) + row),
                                 FN(k_term)(KERNEL_ARGUMENTS, k), &offset);
  FN(Piece) piece;
  piece.whole = 0;
  __global const STORED* from = FN(data)(KERNEL_ARGUMENTS) + offset;
  if (is_wanted & exists) piece.whole = ((__global const FN(Piece)*)from)->whole;
  return piece;
}
