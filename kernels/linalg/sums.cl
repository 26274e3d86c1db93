// Up to SUMS sums over the lanes of a group at once, each in a fixed order.

// How many lanes work on one sum. The padding keeps them on different banks.
#define ADDERS (GROUP_SIZE > 32 ? 16 : 1)
#define PARTS_PITCH (GROUP_SIZE + ADDERS)

typedef struct {
  T totals[SUMS];
  T subtotals[ADDERS * SUMS];
  T parts[SUMS * PARTS_PITCH];
} Sums;

// Leaves the sums of each lane's first `count` parts in the totals, until the next call.
INLINE void sum_lanes(const T* parts, int count, SCRATCH Sums* sums) {
  FOR_EACH(c, 0, SUMS) if (c < count) sums->parts[c * PARTS_PITCH + LANE] = parts[c];
  sync_lanes();
  FOR_LANE(adder, 0, count * ADDERS) {
    const int c = adder / ADDERS, share = adder % ADDERS;
    T sum = (T)0;
    FOR_EACH(i, 0, GROUP_SIZE / ADDERS) sum += sums->parts[c * PARTS_PITCH + i * ADDERS + share];
    (ADDERS > 1 ? sums->subtotals : sums->totals)[share * SUMS + c] = sum;
  }
  sync_lanes();
#if ADDERS > 1
  if (LANE < count) {
    T sum = (T)0;
    FOR_EACH(i, 0, ADDERS) sum += sums->subtotals[i * SUMS + LANE];
    sums->totals[LANE] = sum;
  }
  sync_lanes();
#endif
}
