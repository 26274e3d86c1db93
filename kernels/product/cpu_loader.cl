// Packs one operand's tile for the CPU form, in the type of the sums. Included once for each
// operand.
//
// Positions along the contiguous axis are gathered into runs once for each tile, so that the index
// arithmetic of a convolution's windows is paid for each run, and the rest is copying.
//
// Parameters: ALONG_K, FN, IS_LEFT, LANES, MAX_TILE, STORED, SUM, TILE_K, WIDEN

// A is read one value at a time, so it may stay in the order that it has. B is read along n.
enum {
  FN(row_pitch) = IS_LEFT & ALONG_K ? TILE_K + LANES : 1,
  FN(k_pitch) = IS_LEFT & ALONG_K ? 1 : MAX_TILE + LANES,
};

INLINE FN(Term) FN(term)(KERNEL_PARAMETERS, Tile tile, idx first_k, bool of_k, int i) {
  return of_k ? FN(k_term)(KERNEL_ARGUMENTS, first_k + i)
              : FN(row_term)(KERNEL_ARGUMENTS, tile.batch, tile.FN(row) + i);
}

// Copies `length` elements, or as many zeros.
INLINE void FN(copy_run)(SUM* restrict to, __global const STORED* from, bool valid, int length) {
  const int step = ALONG_K ? FN(k_pitch) : FN(row_pitch);
  int i = 0;
#define COPY_BY(count)                                                                   \
  ROLLED for (; i + count <= length; i += count) {                                       \
    _Pragma("unroll") for (int j = i; j < i + count; ++j) to[j * step] = WIDEN(from[j]); \
  }
  if (valid) {
    if (step == 1) COPY_BY(LANES)
    COPY_BY(4)
    COPY_BY(1)
  }
#undef COPY_BY
  ROLLED for (; i < length; ++i) to[i * step] = 0;
}

INLINE void FN(pack)(KERNEL_PARAMETERS, Tile tile, idx first_k, int rows, int depth, SUM* to) {
  FN(Term) starts[MAX_TILE];
  int ends[MAX_TILE], runs = 0;
  ROLLED for (int i = 0, start = 0; i < (ALONG_K ? depth : rows); ++i) {
    const FN(Term) next = FN(term)(KERNEL_ARGUMENTS, tile, first_k, ALONG_K, i);
    if (runs == 0 || !FN(follows)(starts[runs - 1], next, i - start)) {
      starts[runs++] = next;
      start = i;
    }
    ends[runs - 1] = i + 1;
  }
  ROLLED for (int i = 0; i < (ALONG_K ? rows : depth); ++i) {
    const FN(Term) line = FN(term)(KERNEL_ARGUMENTS, tile, first_k, !ALONG_K, i);
    ROLLED for (int run = 0, start = 0; run < runs; start = ends[run++]) {
      idx offset;
      const bool valid = FN(locate)(KERNEL_ARGUMENTS, tile.batch, ALONG_K ? line : starts[run],
                                    ALONG_K ? starts[run] : line, &offset);
      FN(copy_run)(to + (ALONG_K ? i : start) * FN(row_pitch) + (ALONG_K ? start : i) * FN(k_pitch),
                   FN(data)(KERNEL_ARGUMENTS, tile.batch) + offset, valid, ends[run] - start);
    }
  }
}
