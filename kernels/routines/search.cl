// One work-item for each value, which it looks up in its row of sorted keys.

#include "binary_search.cl"

void search_sorted(long item, __global const KEY* sorted, __global const KEY* values,
                   __global POSITION* counts, long length, long values_per_row, long or_equal) {
  counts[item] =
      count_before(sorted + item / values_per_row * length, length, values[item], or_equal);
}
