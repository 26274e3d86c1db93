// Brings one operand's tiles into a stack (see blocks/layout.cl) through registers, so that the
// loads of the next tile overlap the multiply. Included once for each operand.
//
// In each turn a work-item moves one piece that lies along k, or two that lie along the rows.
//
// Parameters: ALONG_K, FN, ROWS, TILE_K, WIDTH

enum {
  FN(pieces_per_turn) = ALONG_K ? 1 : 2,
  FN(loads) = ROWS * TILE_K / WIDTH / FN(pieces_per_turn),
  FN(turns) = (FN(loads) + GROUP_SIZE - 1) / GROUP_SIZE,
  // Neighbours read at most 128 bytes of rows, and then go on along k, where other banks lie.
  FN(strip) = ROWS < 64 ? ROWS : 64,
};

typedef struct {
  uint4 pieces[FN(turns)][FN(pieces_per_turn)];
} FN(Load);

INLINE bool FN(has_turn)(uint turn) {
  return (turn + 1) * GROUP_SIZE <= FN(loads) || turn * GROUP_SIZE + item_id() < FN(loads);
}

// The row and the k at which a load starts. That of a sum of disjoint bits is the sum of theirs.
INLINE uint2 FN(corner)(uint load) {
  if (ALONG_K) return (uint2)(load / (TILE_K / WIDTH), load % (TILE_K / WIDTH) * WIDTH);
  const uint line = load / (FN(strip) / WIDTH);
  return (uint2)(line / (TILE_K / 2) * FN(strip) + load % (FN(strip) / WIDTH) * WIDTH,
                 line % (TILE_K / 2) * 2);
}

INLINE void FN(fetch)(KERNEL_PARAMETERS, Tile tile, idx first_k, FN(Load) * load) {
  UNROLLED(turn, FN(turns)) {
    const uint2 corner = FN(corner)(item_id()) + FN(corner)(turn * GROUP_SIZE);
    const FN(Term) row = FN(row_term)(KERNEL_ARGUMENTS, tile.batch, tile.FN(row) + corner.x);
    UNROLLED(i, FN(pieces_per_turn)) {
      idx offset;
      const bool exists = FN(locate)(KERNEL_ARGUMENTS, tile.batch, row,
                                     FN(k_term)(KERNEL_ARGUMENTS, first_k + corner.y + i), &offset);
      load->pieces[turn][i] =
          load_piece(FN(data)(KERNEL_ARGUMENTS, tile.batch) + offset, WIDTH, FN(has_turn)(turn) & exists);
    }
  }
}

INLINE void FN(deposit)(const FN(Load) * load, Stack stack) {
  const uint2 own = FN(corner)(item_id());
  UNROLLED(turn, FN(turns)) {
    if (!FN(has_turn)(turn)) continue;
    const uint2 shared = FN(corner)(turn * GROUP_SIZE);
    const Stack to = moved(moved(stack, own.x, own.y), shared.x, shared.y);
#if ALONG_K
    put_along(to, load->pieces[turn][0], WIDTH);
#else
    put_across(to, load->pieces[turn][0], load->pieces[turn][1], WIDTH);
#endif
  }
}
