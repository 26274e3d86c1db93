// A chain in blocks (see blocks/layout.cl). Its products are transposed: an own row is a block's
// column. So a lane has the scores and the outputs of ITEM_ROWS own rows, and its scores come out of
// one product much as the next one takes them.
//
// Where one wave has too few registers for its rows' outputs, SHARES waves take their blocks in
// turn, and hand each other the weights through local memory. A team is then their lanes' peers.
//
// Each product has a stack of its passing matrix, which is filled through registers while the last
// is multiplied. The own matrices stay in registers if KEEPS_OWN, and else in stacks of their own.
//
// Parameters: BLOCK_COLUMNS, BLOCK_K, BLOCK_ROWS, BLOCK_SUMS, COLUMN_CHUNK, COLUMN_WORDS, DEPTH,
//   INNER, ITEM_ROWS, KEEPS_OWN, NARROW, OUTER, OWN_SIZE, PASSING_MATRICES, PASSING_SIZE, ROW_CHUNK,
//   TEAM, TILE_M, TILE_N

#define SHARES (TEAM / PEERS)
#define OUTPUT_PAIRS (DEPTH / TEAM / 2)
#define BLOCK_PAIRS (BLOCK_SUMS / 2)
// A load is a piece of each of two neighbouring rows.
#define LOADS (TILE_N / 2 * (DEPTH / 8))
#define TURNS ((LOADS + GROUP_SIZE - 1) / GROUP_SIZE)

typedef struct {
  __local uchar* memory;
  idx end;
  uint4 next[PASSING_MATRICES][TURNS][2];
#if KEEPS_OWN
  Columns own[INNER][ITEM_ROWS][DEPTH / BLOCK_K];
#endif
} Tiles;

INLINE uint share(void) { return wave() % SHARES; }
INLINE int member(void) { return share() * PEERS + peer(); }
INLINE uint block_start(uint block) { return (block * SHARES + share()) * BLOCK_ROWS; }
INLINE int pair_number(int pair) {
  return (block_start(pair / BLOCK_PAIRS) + sum_row(pair % BLOCK_PAIRS * 2)) / 2;
}
INLINE uint wave_row(void) { return wave() / SHARES * ITEM_ROWS * BLOCK_COLUMNS; }
INLINE int tile_row(int row) { return wave_row() + row * BLOCK_COLUMNS + lane_column(); }

// Local memory holds these in order. Own matrices that move on to registers leave their room.
INLINE Stack own_stack(const Tiles* tiles, uint which) {
  return (Stack){(__local ushort*)tiles->memory + which * stack_halves(TILE_M, COLUMN_CHUNK, DEPTH),
                 TILE_M, COLUMN_CHUNK};
}
INLINE Stack inner_stack(const Tiles* tiles, uint which) {
  return (Stack){own_stack(tiles, KEEPS_OWN ? 0 : INNER).halves +
                     which * stack_halves(TILE_N, ROW_CHUNK, DEPTH),
                 TILE_N, ROW_CHUNK};
}
INLINE Stack outer_stack(const Tiles* tiles, uint which) {
  return (Stack){inner_stack(tiles, INNER).halves + which * stack_halves(DEPTH, ROW_CHUNK, TILE_N),
                 DEPTH, ROW_CHUNK};
}
INLINE Stack weight_stack(const Tiles* tiles, uint which) {
  return (Stack){outer_stack(tiles, OUTER).halves + which * stack_halves(TILE_M, COLUMN_CHUNK, TILE_N),
                 TILE_M, COLUMN_CHUNK};
}
INLINE __local float* team_values(const Tiles* tiles) {
  return (__local float*)weight_stack(tiles, OUTER).halves;
}

INLINE Columns columns_in(Stack stack, uint row, uint step) {
  return load_columns(moved(moved(stack, wave_row(), 0), row * BLOCK_COLUMNS, step * BLOCK_K));
}

INLINE Rows rows_in(Stack stack, uint block, uint step) {
  return load_rows(moved(moved(stack, block_start(0), 0), block * SHARES * BLOCK_ROWS, step * BLOCK_K));
}

INLINE float softmax_of(float logit, float largest, float log_total) {
  return native_exp2((logit - largest) * M_LOG2E_F - log_total);
}

INLINE float combined(float a, float b, bool takes_largest) { return takes_largest ? fmax(a, b) : a + b; }

INLINE void combine_in_team(Tiles* tiles, float* values, bool takes_largest) {
  EACH(row, ITEM_ROWS) UNROLLED(round, PEERS / 2) {
    const uint other = from_peer(tiles->memory, as_uint(values[row]), BLOCK_COLUMNS << round);
    values[row] = combined(values[row], as_float(other), takes_largest);
  }
#if SHARES > 1
  // The weights' barrier comes between one call's reads and the next one's writes.
  EACH(row, ITEM_ROWS) {
    if (peer() == 0) team_values(tiles)[share() * TILE_M + tile_row(row)] = values[row];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(row, ITEM_ROWS) EACH(other, SHARES) {
    const float value = team_values(tiles)[other * TILE_M + tile_row(row)];
    values[row] = other == 0 ? value : combined(values[row], value, takes_largest);
  }
#endif
}

INLINE uint4 load_eight(Matrix matrix, idx row, idx column, bool is_wanted) {
  return load_piece(matrix.data + (row * matrix.stride + column), 8,
                    is_wanted & (column < matrix.depth));
}

INLINE bool has_turn(uint turn) {
  return (turn + 1) * GROUP_SIZE <= LOADS || turn * GROUP_SIZE + item_id() < LOADS;
}

// The row and the column at which a load starts.
INLINE uint2 corner_of(uint turn) {
  const uint load = turn * GROUP_SIZE + item_id();
  return (uint2)(load / (DEPTH / 8) * 2, load % (DEPTH / 8) * 8);
}

INLINE void fetch_passing(KERNEL_PARAMETERS, Tiles* tiles, idx batch, idx first) {
  EACH(which, PASSING_MATRICES) EACH(turn, TURNS) EACH(i, 2) {
    const idx row = first + corner_of(turn).x + i;
    tiles->next[which][turn][i] =
        load_eight(passing_matrix(KERNEL_ARGUMENTS, batch, which), row, corner_of(turn).y,
                   has_turn(turn) & (first < tiles->end) & (row < PASSING_SIZE));
  }
}

INLINE void deposit_passing(const Tiles* tiles) {
  EACH(turn, TURNS) {
    if (!has_turn(turn)) continue;
    const uint2 corner = corner_of(turn);
    EACH(which, INNER) EACH(i, 2) {
      put_along(moved(moved(inner_stack(tiles, which), corner.x, corner.y), i, 0),
                tiles->next[passing_of_inner(which)][turn][i], 8);
    }
    EACH(which, OUTER) {
      put_across(moved(outer_stack(tiles, which), corner.y, corner.x),
                 tiles->next[passing_of_outer(which)][turn][0],
                 tiles->next[passing_of_outer(which)][turn][1], 8);
    }
  }
}

INLINE void open_tiles(KERNEL_PARAMETERS, Tiles* tiles, idx batch, idx first_own, idx first, idx end,
                       __local uchar* memory) {
  tiles->memory = memory;
  tiles->end = end;
  fetch_passing(KERNEL_ARGUMENTS, tiles, batch, first);
  EACH(which, INNER) {
    const Matrix own = own_matrix(KERNEL_ARGUMENTS, batch, which);
    for (uint piece = item_id(); piece < TILE_M * (DEPTH / 8); piece += GROUP_SIZE) {
      const idx row = piece / (DEPTH / 8), column = piece % (DEPTH / 8) * 8;
      put_along(moved(own_stack(tiles, KEEPS_OWN ? 0 : which), row, column),
                load_eight(own, first_own + row, column, first_own + row < OWN_SIZE), 8);
    }
#if KEEPS_OWN
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(row, ITEM_ROWS) EACH(step, DEPTH / BLOCK_K) {
      tiles->own[which][row][step] = columns_in(own_stack(tiles, 0), row, step);
    }
    if (which + 1 < INNER) barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }
}

// Adds a product to the block of a row's scores or sums that starts at `pairs`.
INLINE void add_block(const Tiles* tiles, Rows rows, Columns columns, float* pairs) {
  float each[BLOCK_SUMS];
  EACH(i, BLOCK_SUMS) each[i] = pairs[AT(0, i / 2) + i % 2];
  STORE_SUMS(multiply_block(tiles->memory, rows, columns, LOAD_SUMS(0, each)), 0, each);
  EACH(i, BLOCK_SUMS) pairs[AT(0, i / 2) + i % 2] = each[i];
}

INLINE void multiply_inner(KERNEL_PARAMETERS, Tiles* tiles, idx batch, const idx* rows, idx first,
                           float* scores) {
  barrier(CLK_LOCAL_MEM_FENCE);
  deposit_passing(tiles);
  barrier(CLK_LOCAL_MEM_FENCE);
  fetch_passing(KERNEL_ARGUMENTS, tiles, batch, first + TILE_N);
  EACH(i, INNER * SCORES) scores[i] = 0;
#if KEEPS_OWN
  // An emulation's loops would index the tiles by their counters, which NVIDIA's compiler gets wrong.
  Columns kept[INNER][ITEM_ROWS][DEPTH / BLOCK_K];
  EACH(which, INNER) EACH(row, ITEM_ROWS) EACH(step, DEPTH / BLOCK_K) {
    kept[which][row][step] = tiles->own[which][row][step];
  }
#endif
  EACH_BLOCK(which, INNER) EACH_BLOCK(step, DEPTH / BLOCK_K) {
    Columns own[ITEM_ROWS];
    EACH(row, ITEM_ROWS) {
#if KEEPS_OWN
      own[row] = kept[which][row][step];
#else
      own[row] = columns_in(own_stack(tiles, which), row, step);
#endif
    }
    EACH_BLOCK(block, PAIRS / BLOCK_PAIRS) {
      const Rows passing = rows_in(inner_stack(tiles, which), block, step);
      EACH_BLOCK(row, ITEM_ROWS) {
        add_block(tiles, passing, own[row], scores + which * SCORES + AT(row, block * BLOCK_PAIRS));
      }
    }
  }
}

INLINE uint weight_word(const float* weights, uint row, uint pair) {
  return NARROW(weights[AT(row, pair)]) | (uint)NARROW(weights[AT(row, pair) + 1]) << 16;
}

// One step of a row's weights, from the lane that has them or from that and its peer.
INLINE Columns weight_columns(const Tiles* tiles, const float* weights, uint row, uint step) {
  const uint pairs = BLOCK_K / PEERS / 2;
  Columns columns;
  UNROLLED(i, pairs) {
    const uint word = weight_word(weights, row, step * pairs + i);
#if COLUMN_WORDS == BLOCK_K / PEERS / 2
    columns.words[i] = word;
#else
    const uint other = from_peer(tiles->memory, word, BLOCK_COLUMNS);
    columns.words[i / 2 * 4 + i % 2] = peer() ? other : word;
    columns.words[i / 2 * 4 + i % 2 + 2] = peer() ? word : other;
#endif
  }
  return columns;
}

INLINE void multiply_outer(Tiles* tiles, const float* weights, float* sums) {
#if SHARES > 1
  EACH(which, OUTER) EACH(row, ITEM_ROWS) EACH(run, PAIRS / 2) {
    const float* own = weights + which * SCORES;
    put_along(moved(weight_stack(tiles, which), tile_row(row), 2 * pair_number(2 * run)),
              (uint4)(weight_word(own, row, 2 * run), weight_word(own, row, 2 * run + 1), 0, 0), 4);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  EACH_BLOCK(which, OUTER) EACH_BLOCK(step, TILE_N / BLOCK_K) {
    Columns columns[ITEM_ROWS];
    EACH_BLOCK(row, ITEM_ROWS) {
      columns[row] = SHARES > 1 ? columns_in(weight_stack(tiles, which), row, step)
                                : weight_columns(tiles, weights + which * SCORES, row, step);
    }
    EACH_BLOCK(block, OUTPUT_PAIRS / BLOCK_PAIRS) {
      const Rows passing = rows_in(outer_stack(tiles, which), block, step);
      EACH_BLOCK(row, ITEM_ROWS) {
        add_block(tiles, passing, columns[row],
                  sums + AT(row, which * OUTPUT_PAIRS + block * BLOCK_PAIRS));
      }
    }
  }
}
