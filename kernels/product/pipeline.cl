// The product for work-groups that stay on their cores: of TILES tiles, each takes every GROUPS-th.
// It has three warpgroups of four warps. In the first, one warp for each operand keeps a ring of
// STAGES buffers full, and so runs ahead into the next tile. The other two multiply. They share
// each tile as one team or, if a warpgroup's registers hold a whole one, take turns as two teams:
// then one's epilogue overlaps the other's multiplications.
//
// Parameters: EXIT_UNTIL_EDITED, GROUPS, MULTIPLY_DESCRIBED, MULTIPLY_REGISTERS, STAGES, SUBTILE_M,
//   TILES, TILE_K, TILE_M

#define TEAMS (8 * SUBTILE_M / TILE_M)
#define BLOCKS (SUBTILE_M / 16)
// After the ring come two slices, a draft of a tensor map for each operand, and the mbarriers.
#define SLICE_BYTE(warpgroup) (STAGES * STAGE_BYTES + (warpgroup)*SLICE_BYTES)
#define DRAFT_BYTE(operand) (SLICE_BYTE(2) + (operand)*MAP_BYTES)
#define MBARRIER(number) (address_of(memory) + DRAFT_BYTE(2) + (number)*MBARRIER_BYTES)
#define IS_FULL(stage) MBARRIER(stage)
#define IS_EMPTY(stage) MBARRIER(STAGES + (stage))
#define HAS_TURN(team) MBARRIER(2 * STAGES + (team))

typedef struct {
  uint stage;
  uint parity;  // Of the number of times around.
} Place;

INLINE Place next_place(Place place) {
  const bool wraps = place.stage == STAGES - 1;
  place.stage = wraps ? 0 : place.stage + 1;
  place.parity ^= wraps;
  return place;
}

INLINE uint steps_of(Tile tile) { return (uint)(tile.end_k - tile.first_k + TILE_K - 1) / TILE_K; }

INLINE void load_tiles(KERNEL_PARAMETERS, idx group, uint operand, __local uchar* memory) {
  const ulong maps = own_maps(group);
  __local uchar* draft = memory + DRAFT_BYTE(operand);
  idx described = -1;
  Place place = {0, 0};
#pragma unroll 1
  for (idx number = group; number < TILES; number += GROUPS) {
    const Tile tile = find_tile(KERNEL_ARGUMENTS, number);
    const ulong map = operand ? map_b(KERNEL_ARGUMENTS, tile.batch, maps, draft, &described)
                              : map_a(KERNEL_ARGUMENTS, tile.batch, maps, draft, &described);
#pragma unroll 1
    for (idx k = tile.first_k; lane() == 0 && k < tile.end_k; k += TILE_K) {
      const uint stage = address_of(memory) + place.stage * STAGE_BYTES;
      await_mbarrier(IS_EMPTY(place.stage), place.parity ^ 1);
      if (operand) {
        start_loading_b(KERNEL_ARGUMENTS, tile, map, k, stage + B_BYTE, IS_FULL(place.stage));
      } else {
        start_loading_a(KERNEL_ARGUMENTS, tile, map, k, stage, IS_FULL(place.stage));
      }
      place = next_place(place);
    }
    sync_warp();
  }
}

// A lane's two rows of a 32-bit panel, at one step of k.
INLINE uint4 load_pairs(__local const uchar* a, uint row, uint step) {
  a += row / PANEL_ROWS * PANEL_BYTES + step * STEP_K * LINE_BYTES;
  const uint k = lane() % 4, byte = row % PANEL_ROWS * 4;
  return (uint4)(*(__local const uint2*)(a + swizzled(k, byte)),
                 *(__local const uint2*)(a + swizzled(k + 4, byte)));
}

// A that passes through registers is multiplied in two parts of a stage, so that one can be loaded
// while the units read the other.
#define PART_STEPS (is_paired_a ? STEPS / 2 : STEPS)

INLINE void start_part(float* sums, __local const uchar* a, uint top, uint warp, uint first_step) {
  uint4 fragments[PART_STEPS * BLOCKS];
#pragma unroll
  for (uint i = 0; is_paired_a && i < PART_STEPS * BLOCKS; ++i) {
    fragments[i] = load_pairs(a + (top + i % BLOCKS * 64) * LINE_BYTES, first_own_row(warp),
                              first_step + i / BLOCKS);
  }
  open_multiplies();
#pragma unroll
  for (uint i = 0; i < PART_STEPS * BLOCKS; ++i) {
    const uint step = first_step + i / BLOCKS;
    const ulong right = describe(a + B_BYTE, has_panels_b, 0, step);
    float* block = sums + i % BLOCKS * (SUMS / BLOCKS);
    if (is_paired_a) {
      const uint4 left = fragments[i];
      MULTIPLY_REGISTERS(block, left, right, 1);
    } else {
      MULTIPLY_DESCRIBED(block, describe(a, has_panels_a, top + i % BLOCKS * 64, step), right, 1);
    }
  }
  commit_multiplies();
}

INLINE void multiply_tiles(KERNEL_PARAMETERS, idx group, uint warpgroup, uint warp,
                           __local uchar* memory) {
  const uint team = TEAMS == 2 ? warpgroup : 0, top = TEAMS == 2 ? 0 : warpgroup * 4 * SUBTILE_M;
  const bool is_leader = item_id() % 128 == 0;
  uint passed = 0, turn = team ^ 1;  // `passed` counts the steps of both teams.
#pragma unroll 1
  for (idx number = group + team * GROUPS; number < TILES; number += TEAMS * GROUPS, turn ^= 1) {
    const Tile tile = find_tile(KERNEL_ARGUMENTS, number);
    if (TEAMS == 2) {
      if (number > group) passed += steps_of(find_tile(KERNEL_ARGUMENTS, number - GROUPS));
      await_mbarrier(HAS_TURN(team), turn);
    }
    Place place = {passed % STAGES, passed / STAGES % 2};
    const uint steps = steps_of(tile);
    passed += steps;
    float sums[SUMS];
#pragma unroll
    for (int i = 0; i < SUMS; ++i) sums[i] = 0;
    pin_sums(sums, SUMS);

    // No path may lead around this loop, or the assembler makes every multiply wait for the last.
    uint step = 0, last_stage = 0;
#pragma unroll 1
    do {
      await_mbarrier(IS_FULL(place.stage), place.parity);
#pragma unroll
      for (uint first = 0; first < STEPS; first += PART_STEPS) {
        start_part(sums, memory + place.stage * STAGE_BYTES, top, warp, first);
        AWAIT_ALL_MULTIPLIES_BUT(1);
        if (first == 0 && step > 0 && is_leader) arrive(IS_EMPTY(last_stage));
      }
      last_stage = place.stage;
      place = next_place(place);
      if (TEAMS == 2 && step + 1 == steps && is_leader) arrive(HAS_TURN(team ^ 1));
    } while (++step < steps);
    await_sums(sums, SUMS);
    if (is_leader) arrive(IS_EMPTY(last_stage));
    store_sums(KERNEL_ARGUMENTS, tile, warpgroup, warp, top, sums,
               (__local float*)(memory + SLICE_BYTE(warpgroup)));
  }
}

INLINE void compute_tiles(KERNEL_PARAMETERS, idx group, __local uchar* memory) {
  // The first binary is only there to be edited. With this in it, the assembler has nothing to do.
  __asm__ volatile(EXIT_UNTIL_EDITED);
  if (item_id() < STAGES) {
    set_up_mbarrier(IS_FULL(item_id()), 2);
    set_up_mbarrier(IS_EMPTY(item_id()), 2 / TEAMS);
    if (item_id() < 2) set_up_mbarrier(HAS_TURN(item_id()), 1);
    show_mbarriers_to_engine();
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint warp = warp_id();
  if (warp < 4) {
    KEEP_REGISTERS(40);
    if (warp < 2) load_tiles(KERNEL_ARGUMENTS, group, warp, memory);
  } else {
    TAKE_REGISTERS(232);
    multiply_tiles(KERNEL_ARGUMENTS, group, warp / 4 - 1, warp % 4, memory);
  }
}
