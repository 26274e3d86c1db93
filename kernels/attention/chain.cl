// A chain of products (see ChainNode in cc/ir/node.h), such as a pass of attention. At each step a work-group
// multiplies INNER pairs of matrices into tiles of scores, turns these into OUTER tiles of weights
// where they lie in registers, and adds the product of each with a passing matrix to its sums.
//
// The compiler writes own_matrix and passing_matrix, store_pair, the tables mask_word and reach,
// and the formulas compute_logits and compute_weights, which take and give a pair from each of
// several tiles. A form supplies Tiles, the functions that take them, OUTPUT_PAIRS, tile_row and
// softmax_of.
//
// Parameters: BAND_MATRICES, DEPTH, HAS_REACH, HAS_SOFTMAX, INNER, IS_RAGGED, ITEM_ROWS, LARGEST,
//   LOG_TOTAL, MASKS, OUTER, OVER_BAND_MATRICES, OVER_OWN_TILES, OWNS_KEYS, OWN_SIZE, OWN_TILES,
//   PASSING_SIZE, REACH_BLOCK, SHARED_MASKS, TEAM, TILE_M, TILE_N

#define OUTPUT_SUMS AT(0, OUTPUT_PAIRS)

// Formulas are asked only about positions that exist. Beyond the end the result is `outside`.
#define APPLY_MASKED(formula, given, results, count, outside, ones)                        \
  EACH(pair, PAIRS) EACH(row, ITEM_ROWS) {                                                 \
    const idx number = first / 2 + pair_number(pair);                                      \
    uint bits[MASKS + 1];                                                                  \
    EACH(i, MASKS) bits[i] = bits_of_pair(masks[i][row], pair);                            \
    EACH(i, MASKS) bits[i] |= -((ones) >> i & 1);                                          \
    formula(KERNEL_ARGUMENTS, batch, rows[row],                                            \
            IS_RAGGED ? min(number, (PASSING_SIZE - 1) / 2) : number, given + AT(row, pair), \
            bits, results + AT(row, pair));                                                \
    EACH(i, IS_RAGGED * (count)) EACH(lane, 2) {                                           \
      if (2 * number + lane >= PASSING_SIZE) results[i * SCORES + AT(row, pair) + lane] = outside; \
    }                                                                                      \
  }

// SHARED_MASKS has a bit for each mask that several matrices have in common. Such a mask is true in
// most steps that are taken, and those get formulas without it.
#define APPLY(formula, given, results, count, outside)                  \
  if (SHARED_MASKS != 0 && is_clear) {                                  \
    APPLY_MASKED(formula, given, results, count, outside, SHARED_MASKS) \
  } else {                                                              \
    APPLY_MASKED(formula, given, results, count, outside, 0)            \
  }

#if HAS_SOFTMAX
// Turns logits into their powers relative to the largest so far, and scales what has been summed
// to match. Each work-item totals only its own columns.
INLINE void advance_softmax(Tiles* tiles, float* logits, float* largest, float* total, float* sums) {
  float peaks[ITEM_ROWS];
  EACH(row, ITEM_ROWS) {
    peaks[row] = largest[row];
    EACH(pair, PAIRS) {
      peaks[row] = fmax(peaks[row], fmax(logits[AT(row, pair)], logits[AT(row, pair) + 1]));
    }
  }
  combine_in_team(tiles, peaks, true);
  EACH(row, ITEM_ROWS) {
    const float shrink = softmax_of(largest[row], peaks[row], 0);
    largest[row] = peaks[row];
    total[row] *= shrink;
    EACH(pair, OUTPUT_PAIRS) EACH(lane, 2) sums[AT(row, pair) + lane] *= shrink;
    EACH(pair, PAIRS) EACH(lane, 2) {
      float* logit = logits + AT(row, pair) + lane;
      total[row] += *logit = softmax_of(*logit, peaks[row], 0);
    }
  }
}
#endif

#if MASKS && TILE_N > 64
#error A step has more bits than two words.
#endif

// A row's bits in the step at `first`, each word from the work-item's first pair in it. The sign
// fills them up, so they are -1 if all are set. Testing the bits of one long would cost a GPU three
// times as much.
INLINE int2 load_bits(KERNEL_PARAMETERS, idx batch, idx row, uidx first, int which) {
  const int low = mask_word(KERNEL_ARGUMENTS, batch, row, first / 32, which);
  const int start = 2 * pair_number(0);
  if (TILE_N <= 32) return (int2)(low >> (first % 32 + start), -1);
  const idx next = IS_RAGGED ? min(first + 32, (uidx)PASSING_SIZE - 1) / 32 : first / 32 + 1;
  const int high = mask_word(KERNEL_ARGUMENTS, batch, row, next, which);
  return (int2)(start < 32 ? low : high, high) >> start % 32;
}

INLINE uint bits_of_pair(int2 words, int pair) {
  const int distance = 2 * (pair_number(pair) - pair_number(0));
  return (distance < 32 ? words.x : words.y) >> distance % 32;
}

// Narrows the stretch to the steps that have weights. Where none has, one is still taken.
INLINE void find_stretch(KERNEL_PARAMETERS, idx batch, idx first_own, idx* first, idx* end) {
  int first_block = INT_MAX, end_block = 0;
  EACH(i, (TILE_M + REACH_BLOCK - 1) / REACH_BLOCK) {
    const idx block = min(first_own + i * REACH_BLOCK, OWN_SIZE - 1) / REACH_BLOCK;
    first_block = min(first_block, reach(KERNEL_ARGUMENTS, batch, block, 0, 0));
    end_block = max(end_block, reach(KERNEL_ARGUMENTS, batch, block, 1, 0));
  }
  *first = end_block ? (uidx)first_block * REACH_BLOCK / TILE_N * TILE_N : 0;
  *end = clamp((idx)end_block * REACH_BLOCK, (idx)1, *end);
}

// Within a band of matrices, the tiles that a causal mask leaves the most work start first.
INLINE void compute_chain(KERNEL_PARAMETERS, idx group, __local uchar* memory) {
  const idx line = HAS_REACH ? OVER_BAND_MATRICES(group) : group, band = OVER_OWN_TILES(line);
  const idx batch = HAS_REACH ? (band - line) * BAND_MATRICES + group : band;
  const idx turn = line - band * OWN_TILES;
  const idx first_own = (HAS_REACH && !OWNS_KEYS ? OWN_TILES - 1 - turn : turn) * TILE_M;
  idx first = 0, end = PASSING_SIZE;
  if (HAS_REACH) find_stretch(KERNEL_ARGUMENTS, batch, first_own, &first, &end);
  Tiles tiles;
  open_tiles(KERNEL_ARGUMENTS, &tiles, batch, first_own, first, end, memory);
  idx rows[ITEM_ROWS];
  float sums[OUTER * OUTPUT_SUMS], largest[ITEM_ROWS], total[ITEM_ROWS];
  EACH(i, OUTER * OUTPUT_SUMS) sums[i] = 0;
  EACH(row, ITEM_ROWS) {
    rows[row] = min(first_own + tile_row(row), OWN_SIZE - 1);
    // Finite, so that a row may begin with logits of minus infinity.
    largest[row] = -FLT_MAX;
    total[row] = 0;
  }

#pragma unroll 1
  do {
    float scores[INNER * SCORES], weights[OUTER * SCORES];
    int2 masks[MASKS + 1][ITEM_ROWS];
    EACH(i, MASKS) EACH(row, ITEM_ROWS) {
      masks[i][row] = load_bits(KERNEL_ARGUMENTS, batch, rows[row], first, i);
    }
    multiply_inner(KERNEL_ARGUMENTS, &tiles, batch, rows, first, scores);
    bool is_clear = true;
    EACH(i, MASKS) EACH(row, ITEM_ROWS) {
      is_clear &= !(SHARED_MASKS >> i & 1) | ((masks[i][row].x & masks[i][row].y) == -1);
    }
#if HAS_SOFTMAX
    float logits[SCORES];
    APPLY(compute_logits, scores, logits, 1, -INFINITY)
    advance_softmax(&tiles, logits, largest, total, sums);
    APPLY(compute_weights, logits, weights, OUTER, 0)
#else
    APPLY(compute_weights, scores, weights, OUTER, 0)
#endif
    multiply_outer(&tiles, weights, sums);
    first += TILE_N;
  } while (first < end);

  if (HAS_SOFTMAX) combine_in_team(&tiles, total, false);
  EACH(row, ITEM_ROWS) {
    if (first_own + tile_row(row) >= OWN_SIZE) continue;
    const idx place = batch * OWN_SIZE + rows[row];
    const float scale = HAS_SOFTMAX ? 1 / total[row] : 1;
    EACH(i, OUTER) EACH(pair, DEPTH / TEAM / 2) {
      const float* sum = sums + i * OUTPUT_SUMS + AT(row, pair);
      store_pair(KERNEL_ARGUMENTS, i, place, 2 * pair_number(pair), sum[0] * scale, sum[1] * scale);
    }
#if HAS_SOFTMAX
    if (member() == 0) {
      LARGEST[place] = largest[row];
      LOG_TOTAL[place] = log2(total[row]);
    }
#endif
  }
}
