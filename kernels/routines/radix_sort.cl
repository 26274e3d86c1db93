// One pass of a stable radix sort, by the byte of the keys that starts at the bit `shift`.
//
// Each row is cut into `blocks` of BLOCK keys, and a work-group takes one. `count_digits` writes
// how often each digit occurs in each block, as [rows, DIGITS, blocks]. Given the running sums of
// that along the blocks, `move_by_digit` writes each key to its place. A lane holds RUN keys at a
// time.

#include "routines/group_scan.cl"
#include "routines/key_order.cl"

#define DIGITS 256
#define TILE (GROUP_SIZE * RUN)
#define digit_of(key) ((uint)(ordered(key, flip) >> (int)shift) & (DIGITS - 1))
#define FOR_RUN(i) UNROLLED for (int i = 0; i < RUN; ++i)
// In this order, neighbouring lanes touch neighbouring elements.
#define STRIPED(i) ((i) * GROUP_SIZE + LANE)

// Where a block is one tile there is no loop, out of which a compiler would hoist many registers.
#define FOR_TILES(done) for (int done = 0; done < (TILE == BLOCK ? 1 : count); done += TILE)

#define LOCATE_BLOCK                                      \
  const long row = (uidx)item / (uidx)blocks;             \
  const long block = item - row * blocks;                 \
  const long begin = block * BLOCK;                       \
  const int count = min((long)BLOCK, length - begin);     \
  __global const BITS* bits = (__global const BITS*)keys + row * length + begin;

INLINE void count_digits(long item, __global const KEY* keys, __global POSITION* counts, long flip,
                         long shift, long length, long blocks, __local void* scratch) {
  LOCATE_BLOCK
  __local uint* tally = (__local uint*)scratch;
  for (int digit = LANE; digit < DIGITS; digit += GROUP_SIZE) tally[digit] = 0;
  sync_local();
#if GROUP_SIZE == 1
  for (int i = 0; i < count; ++i) ++tally[digit_of(bits[i])];
#else
  FOR_TILES(done) {
    BITS key[RUN];
    FOR_RUN(i) key[i] = done + STRIPED(i) < count ? bits[done + STRIPED(i)] : 0;
    FOR_RUN(i) if (done + STRIPED(i) < count) atomic_inc(tally + digit_of(key[i]));
  }
#endif
  sync_local();
  for (int digit = LANE; digit < DIGITS; digit += GROUP_SIZE) {
    counts[(row * DIGITS + digit) * blocks + block] = tally[digit];
  }
}

// While a tile is sorted, a word stands for each key: its slot, its digit, and a lane's own count.
#define DIGIT_AT 12
#define COUNT_AT 20
#define slot_in(word) ((word) & ((1 << DIGIT_AT) - 1))
#define digit_in(word) ((word) >> DIGIT_AT)

// Sorts the tile's words by their four bits from `at`. Each lane counts the 16 values in its run,
// four bits being enough for each count. A scan of those counts, by value and then by lane, gives
// every word's place. The values v and v + 8 share a counter, half each.
INLINE void sort_by_nibble(__local uint* words, __local uint* counters, __local uint* slots,
                           int at) {
  uint word[RUN];
  ulong seen = 0;
  FOR_RUN(i) {
    word[i] = words[LANE * RUN + i];
    const int field = (word[i] >> at & 15) * 4;
    word[i] |= (uint)(seen >> field) << COUNT_AT;
    seen += (ulong)1 << field;
  }
  UNROLLED for (int i = 0; i < 8; ++i) {
    counters[STRIPED(i)] = ((uint)seen >> 4 * i & 15) | ((uint)(seen >> 32) >> 4 * i & 15) << 16;
  }
  sync_local();

  __local uint4* own = (__local uint4*)counters + 2 * LANE;
  uint4 low = own[0], high = own[1];
  low.y += low.x, low.z += low.y, low.w += low.z;
  high.x += low.w, high.y += high.x, high.z += high.y, high.w += high.z;
  uint all = 0;
  uint before = count_across_group(high.w, &all, slots);
  before += all << 16;
  own[0] = before + (uint4)(0, low.x, low.y, low.z);
  own[1] = before + (uint4)(low.w, high.x, high.y, high.z);
  sync_local();

  FOR_RUN(i) {
    const uint value = word[i] >> at;
    const uint start = counters[STRIPED(value & 7)] >> (value & 8) * 2 & 0xffff;
    words[start + (word[i] >> COUNT_AT & 15)] = word[i] & ((1 << COUNT_AT) - 1);
  }
  sync_local();
}

DEFINE_GROUP_SCAN(sum_across_group, POSITION, SHUFFLE(POSITION), PLUS, 0)

// A tile is first sorted in local memory, so that its keys leave in runs of neighbours. The first
// pass has no `positions` yet.
INLINE void move_by_digit(long item, __global const KEY* keys, __global const POSITION* positions,
                          __global const POSITION* sums, __global KEY* out_keys,
                          __global POSITION* out_positions, long flip, long shift, long length,
                          long blocks, __local void* scratch) {
  LOCATE_BLOCK
  __global BITS* out_bits = (__global BITS*)out_keys + row * length;
  out_positions += row * length;

  // Where the next key of each digit goes.
  __local POSITION* next = (__local POSITION*)scratch;
  __local POSITION* origins = next + DIGITS;
  __local POSITION* slots = origins + DIGITS;
  __local uint* words = (__local uint*)(slots + 2 * GROUP_SIZE);
  POSITION smaller = 0;
  for (int first = 0; first < DIGITS; first += GROUP_SIZE) {
    __global const POSITION* line = sums + (row * DIGITS + first + LANE) * blocks;
    const POSITION earlier = block > 0 ? line[block - 1] : 0;
    next[first + LANE] = earlier + sum_across_group(line[blocks - 1], &smaller, slots);
  }

#if GROUP_SIZE == 1
  for (int i = 0; i < count; ++i) {
    const POSITION out = next[digit_of(bits[i])]++;
    out_bits[out] = bits[i];
    out_positions[out] = shift > 0 ? positions[row * length + begin + i] : begin + i;
  }
#else
  FOR_TILES(done) {
    const int left = count - done, mine = left - LANE;
    __global const BITS* own_keys = bits + done + LANE;
#define EXISTS(i) ((i) * GROUP_SIZE < mine)
    uint word[RUN];
    BITS key[RUN];
    FOR_RUN(i) key[i] = EXISTS(i) ? own_keys[i * GROUP_SIZE] : 0;
    FOR_RUN(i) {
      words[STRIPED(i)] = (EXISTS(i) ? digit_of(key[i]) : DIGITS - 1) << DIGIT_AT | STRIPED(i);
    }
    sync_local();
    for (int at = DIGIT_AT; at < COUNT_AT; at += 4) {
      sort_by_nibble(words, words + TILE, (__local uint*)slots, at);
    }

    // A key's place is its slot in the sorted tile, counted from its digit's origin.
    uint ends_digit = 0;
    FOR_RUN(i) {
      const int slot = STRIPED(i);
      word[i] = words[slot];
      const uint digit = digit_in(word[i]);
      if (slot == 0 || digit_in(words[slot - 1]) != digit) origins[digit] = next[digit] - slot;
      if (TILE < BLOCK && left > TILE && (slot == TILE - 1 || digit_in(words[slot + 1]) != digit)) {
        ends_digit |= 1 << i;
      }
    }
    sync_local();

    // The keys and then the positions pass through the memory of the words and counters.
    __local BITS* staged_keys = (__local BITS*)words;
    __local POSITION* staged_positions = (__local POSITION*)words;
    // Holding the keys through the sort would spill registers on Intel Arc.
    FOR_RUN(i) key[i] = EXISTS(i) ? own_keys[i * GROUP_SIZE] : 0;
    FOR_RUN(i) staged_keys[STRIPED(i)] = key[i];
    __global const POSITION* own_positions = positions + row * length + begin + done + LANE;
    POSITION position[RUN];
    FOR_RUN(i) {
      const POSITION own = (POSITION)begin + done + STRIPED(i);
      position[i] = shift > 0 && EXISTS(i) ? own_positions[i * GROUP_SIZE] : own;
    }
    sync_local();
    FOR_RUN(i) {
      const POSITION out = origins[digit_in(word[i])] + STRIPED(i);
      if (EXISTS(i)) out_bits[out] = staged_keys[slot_in(word[i])];
      if (ends_digit >> i & 1) next[digit_in(word[i])] = out + 1;
    }
    sync_local();
    FOR_RUN(i) staged_positions[STRIPED(i)] = position[i];
    sync_local();
    FOR_RUN(i) {
      const POSITION out = origins[digit_in(word[i])] + STRIPED(i);
      if (EXISTS(i)) out_positions[out] = staged_positions[slot_in(word[i])];
    }
    sync_local();
  }
#endif
}
