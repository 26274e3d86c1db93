// The WIDTH elements of an operand that a work-item loads at a time.
//
// Parameters: FN, STORED, WIDTH

// Not a union with its elements, which Mesa would keep in memory.
typedef struct {
#if WIDTH == 1
  STORED whole;
#else
  VECTOR(STORED, WIDTH) whole;
#endif
} FN(Piece);

INLINE STORED FN(element)(FN(Piece) piece, uint i) {
#define PICK(digit) if (i == 0x##digit) return piece.whole.s##digit;
#if WIDTH > 8
  PICK(f) PICK(e) PICK(d) PICK(c) PICK(b) PICK(a) PICK(9) PICK(8)
#endif
#if WIDTH > 4
  PICK(7) PICK(6) PICK(5) PICK(4)
#endif
#if WIDTH > 2
  PICK(3) PICK(2)
#endif
#undef PICK
#if WIDTH > 1
  return i == 1 ? piece.whole.s1 : piece.whole.s0;
#else
  return piece.whole;
#endif
}

// Zeros if it is not wanted, or lies in the padding.
INLINE FN(Piece) FN(load_piece)(KERNEL_PARAMETERS, Tile tile, bool is_wanted, idx row, idx k) {
  idx offset;
  const bool exists = FN(locate)(KERNEL_ARGUMENTS, tile.batch,
                                 FN(row_term)(KERNEL_ARGUMENTS, tile.batch, tile.FN(row) + row),
                                 FN(k_term)(KERNEL_ARGUMENTS, k), &offset);
  FN(Piece) piece;
  piece.whole = 0;
  __global const STORED* from = FN(data)(KERNEL_ARGUMENTS, tile.batch) + offset;
  if (is_wanted & exists) piece.whole = ((__global const FN(Piece)*)from)->whole;
  return piece;
}
