// Copies one operand's tiles into local memory for the matrix units. Included once for each
// operand.
//
// Units that read B from local memory by themselves can't read 32-bit panels. Such a panel is
// "turned" into lines where it lies: each of 64 work-items copies in one 4 x 4 block, and writes
// it back transposed. To keep that free of bank conflicts, row 4a + b goes to line 8b + a.
//
// Parameters: ALONG_K, FN, IS_LEFT, ROWS, STORED, TILE_K, UNITS_READ_LOCAL_MEMORY, WIDTH

enum {
  FN(is_turned) = !ALONG_K & UNITS_READ_LOCAL_MEMORY & !IS_LEFT & IS_32_BIT,
  FN(has_panels) = !ALONG_K & !FN(is_turned),
  FN(is_paired) = FN(has_panels) & IS_32_BIT,
  FN(is_stored_by_items) = FN(is_turned) | (WIDTH * sizeof(STORED) < 4),
  // A piece is what a work-item moves at a time: a vector, or a block of four.
  FN(pieces) = ROWS * TILE_K / (FN(is_turned) ? 16 : WIDTH),
  FN(turns) = (FN(pieces) + GROUP_SIZE - 1) / GROUP_SIZE,
  // With many turns there are too few registers to keep the route in.
  FN(keeps_route) = (FN(turns) <= 8) & !WIDE_INDEX,
  FN(copies) = FN(is_turned) ? 4 : 1,
  FN(lines_per_turn) = GROUP_SIZE * WIDTH / TILE_K,
  // Whether all work-items move by the same distance from turn to turn, with the same swizzle.
  FN(is_regular) = FN(is_turned) | ((FN(lines_per_turn) % 8 == 0) &
                                    (ALONG_K | (TILE_K % FN(lines_per_turn) == 0))),
};

// What a work-item's copies have in common for all steps of k.
typedef struct {
  FN(Term) rows[FN(turns)];
  uint valid_rows;  // As bits, since there are few registers for truth values.
  uint ks[FN(turns)];
  uint places[FN(turns)][FN(copies)];
} FN(Route);

// The row of the tile that the units know as `place`.
INLINE uint FN(row_at)(uint place) {
  if (FN(is_turned)) return place / 32 * 32 + place % 8 * 4 + place / 8 % 4;
  if (FN(is_paired)) return place / 16 * 16 + place % 8 * 2 + place / 8 % 2;
  return place;
}

INLINE bool FN(has_piece)(uint turn) {
  return (turn + 1) * GROUP_SIZE <= FN(pieces) || turn * GROUP_SIZE + item_id() < FN(pieces);
}

// The row and the k at which a piece starts.
INLINE uint2 FN(corner)(uint piece) {
  if (FN(is_turned)) return (uint2)(piece / 64 * 32 + piece % 8 * 4, piece / 8 % 8 * 4);
  const uint line = piece / (TILE_K / WIDTH), column = piece % (TILE_K / WIDTH) * WIDTH;
  if (ALONG_K) return (uint2)(line, column);
  return (uint2)(line / TILE_K * PANEL_ROWS + column, line % TILE_K);
}

INLINE uint FN(place)(uint row, uint k) { return ALONG_K ? in_lines(row, k) : in_panels(row, k); }

INLINE idx FN(keep)(idx value) { return FN(keeps_route) ? pinned(value) : value; }

INLINE void FN(plan_route)(KERNEL_PARAMETERS, Tile tile, FN(Route) * route) {
  uint valid_rows = 0;
#pragma unroll
  for (uint turn = 0; turn < FN(turns); ++turn) {
    const uint shared_pieces = FN(is_regular) ? turn * GROUP_SIZE : 0;
    const uint2 shared = FN(corner)(shared_pieces);
    const uint2 own = FN(corner)(turn * GROUP_SIZE - shared_pieces + item_id());
    FN(Term) row = FN(row_term)(KERNEL_ARGUMENTS, tile.batch, tile.FN(row) + own.x + shared.x);
#pragma unroll
    for (uint i = 0; i < sizeof(row.sums) / sizeof(idx); ++i) row.sums[i] = FN(keep)(row.sums[i]);
    route->rows[turn] = row;
    if (FN(keeps_route)) valid_rows |= row.valid << turn;
    route->ks[turn] = FN(keep)(own.y) + shared.y;
#pragma unroll
    for (uint i = 0; i < FN(copies); ++i) {
      route->places[turn][i] =
          FN(keep)(FN(place)(own.x, own.y + i)) + FN(place)(shared.x, shared.y);
    }
  }
  route->valid_rows = FN(keep)(valid_rows);
}

INLINE void FN(start_loading)(KERNEL_PARAMETERS, Tile tile, const FN(Route) * route, idx first_k,
                              uint stage) {
#pragma unroll
  for (uint turn = 0; turn < FN(turns); ++turn) {
    if (!FN(has_piece)(turn)) break;
    FN(Term) row = route->rows[turn];
    if (FN(keeps_route)) row.valid = route->valid_rows >> turn & 1;
#pragma unroll
    for (uint i = 0; i < FN(copies); ++i) {
      const FN(Term) k = FN(k_term)(KERNEL_ARGUMENTS, first_k + route->ks[turn] + i);
      idx offset;
      const bool valid = FN(locate)(KERNEL_ARGUMENTS, tile.batch, row, k, &offset);
      start_copy(stage + route->places[turn][i], FN(data)(KERNEL_ARGUMENTS, tile.batch) + offset, valid,
                 WIDTH * sizeof(STORED));
    }
  }
}

// Call once this work-item's copies have arrived.
INLINE void FN(finish_loading)(const FN(Route) * route, __local uchar* tile) {
  if (!FN(is_turned)) return;
#pragma unroll
  for (uint turn = 0; turn < FN(turns); ++turn, tile += GROUP_SIZE / 64 * PANEL_BYTES) {
    if (!FN(has_piece)(turn)) break;
    const uint2 corner = FN(corner)(item_id());
    __local uchar* lines = tile + in_lines(corner.x / 32 * 32 + lane() % 8, corner.y);
#define FROM(i) (*(__local const uint4*)(tile + route->places[0][i % FN(copies)]))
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
