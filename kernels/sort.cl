// A stable merge sort of rows of integer keys, and binary search.
//
// Each work-item owns one key, works out its rank within a stretch of the row, and stores it
// there, so no pass needs barriers. A pass keeps only the first `keep` keys of each sorted run.
// KEY is the type of the keys, and POSITION a type that can count the keys of a row.

#include "binary_search.cl"

// Turns each `tile` keys into a sorted run. Neighbouring work-items read the same keys.
void sort_tiles(long item, __global const KEY* keys, __global KEY* out_keys,
                __global POSITION* out_positions, long length, long tile, long keep,
                long out_length) {
  const long row = item / length;
  const POSITION position = item - row * length;
  const POSITION run = position / (POSITION)tile;
  const int own = position - run * tile;
  const int count = min(tile, length - run * tile);
  keys += item - own;

  const KEY key = keys[own];
  int rank = 0;
  for (int i = 0; i < count; ++i) rank += (keys[i] < key) | ((keys[i] == key) & (i < own));
  if (rank >= keep) return;

  const long out = row * out_length + run * keep + rank;
  out_keys[out] = key;
  out_positions[out] = position;
}

// Merges each `ways` sorted runs of `run_length` keys into one.
void merge_runs(long item, __global const KEY* keys, __global const POSITION* positions,
                __global KEY* out_keys, __global POSITION* out_positions, long length,
                long run_length, long ways, long keep, long out_length) {
  const long row = item / length;
  const POSITION slot = item - row * length;
  const POSITION own_run = slot / (POSITION)run_length;
  const POSITION group = own_run / (POSITION)ways;
  const long own_begin = own_run * run_length;
  const long end = min((group + 1) * ways * run_length, length);
  keys += row * length;

  const KEY key = keys[slot];
  POSITION rank = slot - own_begin;
  for (long begin = group * ways * run_length; begin < end && rank < keep; begin += run_length) {
    if (begin == own_begin) continue;
    rank += count_before(keys + begin, min(run_length, end - begin), key, begin < own_begin);
  }
  if (rank >= keep) return;

  const long out = row * out_length + group * keep + rank;
  out_keys[out] = key;
  out_positions[out] = positions[item];
}

// One work-item for each value. Here KEY may be a float type too.
void search_sorted(long item, __global const KEY* sorted, __global const KEY* values,
                   __global POSITION* counts, long length, long values_per_row, long or_equal) {
  counts[item] =
      count_before(sorted + item / values_per_row * length, length, values[item], or_equal);
}
