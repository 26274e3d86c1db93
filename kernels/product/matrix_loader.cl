// Copies one operand's tiles into local memory for the matrix units. Included once for each
// operand, with ROWS, WIDTH, ALONG_K and FN.
//
// Units that read B from local memory by themselves can't read 32-bit panels. Such a panel is
// "turned" into lines where it lies: each of 64 work-items copies in one 4 x 4 block, and writes
// it back transposed. To keep that free of bank conflicts, row 4a + b goes to line 8b + a.

enum {
  FN(is_turned) = !ALONG_K & UNITS_READ_LOCAL_MEMORY & !FN(is_left) & IS_32_BIT,
  FN(has_panels) = !ALONG_K & !FN(is_turned),
  FN(is_paired) = FN(has_panels) & IS_32_BIT,
  FN(is_stored_by_items) = FN(is_turned) | (WIDTH * sizeof(STORED) < 4),
  // A piece is what a work-item moves at a time: a vector, or a block of four.
  FN(pieces) = ROWS * TILE_K / (FN(is_turned) ? 16 : WIDTH),
};

// The row of the tile that the units know as `place`.
INLINE uint FN(row_at)(uint place) {
  if (FN(is_turned)) return place / 32 * 32 + place % 8 * 4 + place / 8 % 4;
  if (FN(is_paired)) return place / 16 * 16 + place % 8 * 2 + place / 8 % 2;
  return place;
}

INLINE bool FN(has_piece)(uint first) {
  return first + GROUP_SIZE <= FN(pieces) || first + item_id() < FN(pieces);
}

INLINE uint2 FN(block_corner)(uint piece) {
  return (uint2)(piece / 64 * 32 + piece % 8 * 4, piece / 8 % 8 * 4);
}

INLINE void FN(copy)(SLOT_PARAMETERS, Tile tile, idx first_k, uint row, uint k, __local uchar* to) {
  idx offset;
  const bool valid = FN(locate)(SLOT_ARGUMENTS, tile.batch,
                                FN(row_part)(SLOT_ARGUMENTS, tile.batch, tile.FN(row) + row),
                                FN(k_part)(SLOT_ARGUMENTS, first_k + k), &offset);
  to += ALONG_K ? in_lines(row, k) : in_panels(row, k);
  start_copy(to, FN(data)(SLOT_ARGUMENTS) + offset, valid, WIDTH * sizeof(STORED));
}

INLINE void FN(start_loading)(SLOT_PARAMETERS, Tile tile, idx first_k, __local uchar* to) {
#pragma unroll
  for (uint first = 0; first < FN(pieces); first += GROUP_SIZE) {
    if (!FN(has_piece)(first)) break;
    const uint piece = first + item_id();
    const uint line = piece / (TILE_K / WIDTH), column = piece % (TILE_K / WIDTH) * WIDTH;
    if (ALONG_K) {
      FN(copy)(SLOT_ARGUMENTS, tile, first_k, line, column, to);
    } else if (FN(has_panels)) {
      const uint row = line / TILE_K * PANEL_ROWS + column;
      FN(copy)(SLOT_ARGUMENTS, tile, first_k, row, line % TILE_K, to);
    } else {
      const uint2 corner = FN(block_corner)(piece);
#pragma unroll
      for (uint i = 0; i < 4; ++i) {
        FN(copy)(SLOT_ARGUMENTS, tile, first_k, corner.x, corner.y + i, to);
      }
    }
  }
}

// Call once this work-item's copies have arrived.
INLINE void FN(finish_loading)(__local uchar* tile) {
  if (!FN(is_turned)) return;
#pragma unroll
  for (uint first = 0; first < FN(pieces); first += GROUP_SIZE) {
    if (!FN(has_piece)(first)) break;
    const uint2 corner = FN(block_corner)(first + item_id());
    __local uchar* lines = tile + in_lines(corner.x / 32 * 32 + lane() % 8, corner.y);
#define FROM(i) (*(__local const uint4*)(tile + in_panels(corner.x, corner.y + i)))
#define TO(i) (*(__local uint4*)(lines + i * 8 * LINE_BYTES))
    const uint4 k0 = FROM(0), k1 = FROM(1), k2 = FROM(2), k3 = FROM(3);
    __asm__ volatile("bar.sync %0, 64;" ::"r"(1 + item_id() / 64) : "memory");
    TO(0) = rounded((uint4)(k0.x, k1.x, k2.x, k3.x));
    TO(1) = rounded((uint4)(k0.y, k1.y, k2.y, k3.y));
    TO(2) = rounded((uint4)(k0.z, k1.z, k2.z, k3.z));
    TO(3) = rounded((uint4)(k0.w, k1.w, k2.w, k3.w));
#undef FROM
#undef TO
  }
}
