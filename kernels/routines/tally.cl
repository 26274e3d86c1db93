// Finding and counting equal integers, of the type KEY, without sorting them.
//
// A work-group takes a block of the keys, and settles what it can in a table of SLOTS entries in
// local memory, so that a frequent key reaches global memory once for each block. The atomics are
// integer sums and minima, whose results don't depend on their order. Nobody waits for anybody.

#include "routines/group_scan.cl"

#define EMPTY 0xffffffffu
#define FOR_LANE(i, count) for (int i = LANE; i < (count); i += GROUP_SIZE)

INLINE uint hash_of(KEY key) {
  const ulong mixed = (ulong)key * 0x9e3779b97f4a7c15ul;
  return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15ul >> 32;
}

#ifdef FORGETS_ATOMICS_AFTER_LOOPS
#define MAY_COME_FIRST(position, held) true
#else
#define MAY_COME_FIRST(position, held) (position < held)
#endif

// Defines `name`, which returns the entry of a hash table that stands for the key at `position`. An
// entry holds the least position of its key so far, and so never passes to another key.
#define DEFINE_INSERT(name, space)                                                          \
  INLINE uint name(space uint* table, uint mask, __global const KEY* keys, uint position) { \
    const KEY key = keys[position];                                                         \
    for (uint entry = hash_of(key) & mask;; entry = (entry + 1) & mask) {                   \
      const uint held = atomic_cmpxchg(table + entry, EMPTY, position);                     \
      if (held == EMPTY) return entry;                                                      \
      if (keys[held] != key) continue;                                                      \
      if (MAY_COME_FIRST(position, held)) atomic_min(table + entry, position);              \
      return entry;                                                                         \
    }                                                                                       \
  }
DEFINE_INSERT(insert_in_group, __local)
DEFINE_INSERT(insert, __global)

// Gives each key's entry in `table`, which starts empty and ends with the first position of each
// key. Which entry that is may differ from run to run. A block has SLOTS / 2 keys.
INLINE void find_entries(long item, __global const KEY* keys, __global int* table,
                         __global POSITION* entries, long length, long capacity,
                         __local void* scratch) {
  __local uint* near = (__local uint*)scratch;
  __local ushort* near_entries = (__local ushort*)(near + SLOTS);
  const uint begin = item * (SLOTS / 2);
  const int count = min(length - begin, (long)SLOTS / 2);
  FOR_LANE(i, SLOTS) near[i] = EMPTY;
  sync_local();
  FOR_LANE(i, count) near_entries[i] = insert_in_group(near, SLOTS - 1, keys, begin + i);
  sync_local();
  FOR_LANE(i, SLOTS) {
    if (near[i] != EMPTY) near[i] = insert((__global uint*)table, capacity - 1, keys, near[i]);
  }
  sync_local();
  FOR_LANE(i, count) entries[begin + i] = near[near_entries[i]];
}

// Adds to `counts` how often each of [0, bins) occurs. A local counter belongs to the first of its
// bins that turns up, which is likely to be a frequent one.
INLINE void count_bins(long item, __global const KEY* keys, __global int* counts, long length,
                       long block_length, long bins, __local void* scratch) {
  __local uint* tally = (__local uint*)scratch;
  __local uint* owners = tally + SLOTS;
  const bool all_fit = bins <= SLOTS;
  keys += item * block_length;
  FOR_LANE(i, SLOTS) tally[i] = 0, owners[i] = all_fit ? i : EMPTY;
  sync_local();
  FOR_LANE(i, (int)min(block_length, length - item * block_length)) {
    if (keys[i] < 0 || keys[i] >= bins) continue;
    const uint bin = keys[i], slot = bin % SLOTS;
    const uint owner = all_fit ? bin : atomic_cmpxchg(owners + slot, EMPTY, bin);
    if (owner == EMPTY || owner == bin) {
      atomic_inc(tally + slot);
    } else {
      atomic_inc(counts + bin);
    }
  }
  sync_local();
  FOR_LANE(i, SLOTS) if (tally[i] > 0) atomic_add(counts + owners[i], (int)tally[i]);
}
