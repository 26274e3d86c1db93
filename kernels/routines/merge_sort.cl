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
  UNROLLED for (int i = 0; i < 8; ++i) if (!(i & stride)) exchange(&e[i], &e[i | stride], direction);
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

// How many keys of a sorted run come before one of the given rank.
INLINE POSITION count_before(__global const BITS* run, POSITION length, BITS rank, BITS flip,
                             bool or_equal) {
  POSITION low = 0;
  for (POSITION step = (POSITION)1 << (63 - clz((ulong)length)); step > 0; step >>= 1) {
    const BITS last = ordered(run[min(low + step, length) - 1], flip);
    low = (last < rank) | (or_equal & (last == rank)) ? min(low + step, length) : low;
  }
  return low;
}

// Merges each `ways` sorted runs of `run_length` keys into one. A work-item owns one key, and finds
// its rank by a search of each other run.
INLINE void merge_runs(long item, __global const KEY* keys, __global const POSITION* positions,
                       __global KEY* out_keys, __global POSITION* out_positions, long flip,
                       long length, long keep, long out_length, long run_length, long ways) {
  const long row = (uidx)item / (uidx)length;
  const POSITION slot = item - row * length;
  const POSITION own_run = slot / (POSITION)run_length;
  const POSITION group = own_run / (POSITION)ways;
  const long own_begin = own_run * run_length;
  const long end = min((group + 1) * ways * run_length, length);
  __global const BITS* bits = (__global const BITS*)keys + row * length;

  const BITS key = bits[slot];
  POSITION rank = slot - own_begin;
  for (long begin = group * ways * run_length; begin < end && rank < keep; begin += run_length) {
    if (begin == own_begin) continue;
    rank += count_before(bits + begin, min(run_length, end - begin), ordered(key, flip), flip,
                         begin < own_begin);
  }
  if (rank >= keep) return;

  const long out = row * out_length + group * keep + rank;
  ((__global BITS*)out_keys)[out] = key;
  out_positions[out] = positions[item];
}
