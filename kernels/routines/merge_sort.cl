// A stable sort of short rows, or of few keys, in few launches. Stretches of each row are sorted in
// local memory and then merged. Each pass keeps only the first `keep` keys of a sorted run.

#include "routines/group_scan.cl"
#include "routines/key_order.cl"

// A key with its slot in the tile, which breaks ties. A tile has TILE slots.
#if KEY_BYTES == 8
typedef ulong2 Entry;
#define entry_of(rank, slot) (Entry)(rank, slot)
#define slot_of(entry) (int)(entry).y
#define follows(a, b) ((a).x > (b).x || ((a).x == (b).x && (a).y > (b).y))
#else
typedef ulong Entry;
#define entry_of(rank, slot) upsample((uint)(rank), (uint)(slot))
#define slot_of(entry) (int)(entry)
#define follows(a, b) ((a) > (b))
#endif

// Spreads the banks for every stride.
#define SWIZZLED(slot) ((slot) ^ ((slot) >> 3 & 15))

INLINE void exchange(Entry* a, Entry* b, bool descends) {
  const Entry first = *a, second = *b;
  const bool swaps = follows(first, second) != descends;
  *a = swaps ? second : first;
  *b = swaps ? first : second;
}

// Batcher's bitonic network. A work-group sorts a tile of stretches of 2^`span_bits` slots each.
// Between two barriers a lane holds eight entries, and takes them through three of its stages.
INLINE void sort_tiles(long item, __global const KEY* keys, __global KEY* out_keys,
                       __global POSITION* out_positions, long flip, long length, long keep,
                       long out_length, long span_bits, long stretches_per_row, long stretches,
                       __local void* scratch) {
  __local Entry* tile = (__local Entry*)scratch;
  __global const BITS* bits = (__global const BITS*)keys;
  const int levels = span_bits, span = 1 << levels;
  const long first = item * (TILE >> levels);
  const int slots = min(stretches - first, (long)(TILE >> levels)) << levels;

#define LOCATE(slot)                                                                    \
  const uidx stretch = first + ((slot) >> levels);                                      \
  const uidx row = stretches_per_row == 1 ? stretch : stretch / (uidx)stretches_per_row; \
  const uidx run = stretch - row * stretches_per_row;                                   \
  const int place = (slot) & (span - 1);                                                \
  const bool exists = (long)run * span + place < length;

  for (int slot = LANE; slot < slots; slot += GROUP_SIZE) {
    LOCATE(slot)
    const BITS rank = exists ? ordered(bits[row * length + run * span + place], flip) : (BITS)-1;
    tile[SWIZZLED(slot)] = entry_of(rank, slot);
  }
  sync_local();

  // One round merges runs of 2^`level` along the three strides from 2^`low` up.
  for (int level = 3, low = 0; level <= levels;) {
    for (int eight = LANE; eight < slots / 8; eight += GROUP_SIZE) {
      const int base = (eight >> low << (low + 3)) | (eight & ((1 << low) - 1));
      const bool descends = (base & (span - 1)) >> level & 1;
      Entry e[8];
      UNROLLED for (int i = 0; i < 8; ++i) e[i] = tile[SWIZZLED(base | i << low)];
#define STAGE(stride, direction) \
  UNROLLED for (int i = 0; i < 8; ++i) { \
    if (!(i & stride)) exchange(&e[i], &e[i | stride], direction); \
  }
      if (level == 3) {
        STAGE(1, i & 2) STAGE(2, i & 4) STAGE(1, i & 4)
      }
      STAGE(4, descends) STAGE(2, descends) STAGE(1, descends)
      UNROLLED for (int i = 0; i < 8; ++i) tile[SWIZZLED(base | i << low)] = e[i];
    }
    sync_local();
    level += low == 0;
    low = low == 0 ? level - 3 : max(low - 3, 0);
  }

  for (int slot = LANE; slot < slots; slot += GROUP_SIZE) {
    LOCATE(slot)
    if (!exists || place >= keep) continue;
    const POSITION position = run * span + (slot_of(tile[SWIZZLED(slot)]) & (span - 1));
    const long out = row * out_length + run * keep + place;
    ((__global BITS*)out_keys)[out] = bits[row * length + position];
    out_positions[out] = position;
  }
}

INLINE bool precedes(BITS key, BITS rank, BITS flip, bool or_equal) {
  return (ordered(key, flip) < rank) | (or_equal & (ordered(key, flip) == rank));
}

// How many keys of a sorted run come before one of the given rank.
INLINE POSITION count_before(__global const BITS* run, POSITION length, BITS rank, BITS flip,
                             bool or_equal) {
  POSITION low = 0;
  for (POSITION step = (POSITION)1 << (63 - clz((ulong)length)); step > 0; step >>= 1) {
    const POSITION high = min(low + step, length);
    low = precedes(run[high - 1], rank, flip, or_equal) ? high : low;
  }
  return low;
}

// Merges each `ways` sorted runs of `run_length` keys into one. A key's place follows from its rank
// in each other run. A work-group takes `share` neighbouring keys of a row, and a lane each key.
INLINE void merge_runs(long item, __global const KEY* keys, __global const POSITION* positions,
                       __global KEY* out_keys, __global POSITION* out_positions, long flip,
                       long length, long keep, long out_length, long run_length, long ways,
                       long share, __local void* scratch) {
  const uidx shares = (uidx)(length + share - 1) / (uidx)share;
  const long row = (uidx)item / shares;
  const POSITION first = (item - row * shares) * share, last = min(first + share, length);
  __global const BITS* bits = (__global const BITS*)keys + row * length;
  // A lone work-item goes through a run in order, so it walks on from the ranks of the key before.
  __local POSITION* ranks = (__local POSITION*)scratch;

  for (POSITION slot = first + LANE; slot < last; slot += GROUP_SIZE) {
    const POSITION own_run = slot / (POSITION)run_length, group = own_run / (POSITION)ways;
    const POSITION own_place = slot - own_run * (POSITION)run_length;
    const BITS rank = ordered(bits[slot], flip);
    POSITION place = own_place;
    for (POSITION way = 0, run = group * ways; way < ways && place < keep; ++way, ++run) {
      const POSITION size = min(run_length, length - run * run_length);
      if (size <= 0 || run == own_run) continue;
      __global const BITS* other = bits + run * run_length;
      POSITION before;
      if (GROUP_SIZE == 1 && slot > first && own_place > 0) {
        before = ranks[way];
        while (before < size && precedes(other[before], rank, flip, run < own_run)) ++before;
      } else {
        before = count_before(other, size, rank, flip, run < own_run);
      }
      if (GROUP_SIZE == 1) ranks[way] = before;
      place += before;
    }
    if (place >= keep) {
      // The rest of this run isn't kept either.
      if (GROUP_SIZE == 1) slot += run_length - 1 - own_place;
      continue;
    }
    const long out = row * out_length + group * keep + place;
    ((__global BITS*)out_keys)[out] = bits[slot];
    out_positions[out] = positions[row * length + slot];
  }
}
