// Step k of the reduction of m x n matrices, no wider than tall, to real upper bidiagonal ones, by
// a reflector u from the left and then one, v, from the right. The matrices are scaled, and held by
// columns behind a spare one. u goes to column k - 1, and v to column k of `right`. `lines` has the
// rows that are named below.
//
// Each half of a step is one pass, which applies the other half's reflector, and finds the
// multiples of its own. Each group works out that reflector for itself, so none waits for another.

#include "linalg/householder.cl"

#define LEFT_TAUS (lines)
#define RIGHT_TAUS (lines + n)
#define DIAGONAL (lines + 2 * n)
#define ABOVE (lines + 3 * n)
#define MULTIPLES_OF_U (lines + 4 * n)
#define TOP_ROW (lines + 5 * n)  // The conjugate of row k, after u.
#define MULTIPLES_OF_V (lines + 6 * n)
#define MOVE_TO(matrix)            \
  a += (matrix * (n + 1) + 1) * m; \
  right += matrix * n * n;         \
  lines += matrix * (6 * n + m)

#ifdef WIDTH

#define SUMS (WIDTH + 1)
#include "linalg/sums.cl"

FITS_SCRATCH(Sums);

#define V(c) (k > 0 ? conjugate(right[(k - 1) * n + (c)]) : (T)0)
#define UPDATED(i, c) (a[(c)*m + (i)] - times(MULTIPLES_OF_V[i], V(c)))

// A group has WIDTH of the columns behind k, and its lanes take turns at the rows.
INLINE void reflect_columns(long item, __global T* a, __global T* right, __global T* lines, long m,
                            long n, long k, long groups, SCRATCH void* scratch) {
  SCRATCH Sums* sums = (SCRATCH Sums*)scratch;
  const idx matrix = (uidx)item / (uidx)groups, group = (uidx)item % (uidx)groups;
  const idx left = k + 1 + group * WIDTH;
  const int count = min((long)WIDTH, n - left);
  MOVE_TO(matrix);

  const T v_k = V(k);
  T v[WIDTH], dots[SUMS];
  FOR_EACH(c, 0, WIDTH) v[c] = c < count ? V(left + c) : (T)0;
  FOR_EACH(c, 0, SUMS) dots[c] = (T)0;
  FOR_LANE(i, k + 1, m) {
    const T multiple = MULTIPLES_OF_V[i], x = a[k * m + i] - times(multiple, v_k);
    T row[WIDTH];
    FOR_EACH(c, 0, WIDTH) row[c] = c < count ? a[(left + c) * m + i] : (T)0;
    FOR_EACH(c, 0, WIDTH) {
      row[c] -= times(multiple, v[c]);
      dots[c] += times(conjugate(x), row[c]);
      if (c < count) a[(left + c) * m + i] = row[c];
    }
    dots[WIDTH] += from_real(squared(x));
  }
  sum_lanes(dots, SUMS, sums);

  const Reflector h =
      make_reflector(UPDATED(k, k), real_part(sums->totals[WIDTH]), NEGLIGIBLE_IF_SCALED);
  FOR_LANE(c, left, left + count) {
    const T head = UPDATED(k, c), multiple = multiple_of_v(h, head, sums->totals[c - left]);
    MULTIPLES_OF_U[c] = multiple;
    TOP_ROW[c] = conjugate(head - multiple);
  }
  for (idx i = k + 1 + (groups - 1 - group) * GROUP_SIZE + LANE; i < m; i += groups * GROUP_SIZE) {
    a[(k - 1) * m + i] = times(UPDATED(i, k), h.scale);
  }
  if (LANE == 0 && group == 0) {
    LEFT_TAUS[k] = h.tau;
    DIAGONAL[k] = from_real(h.beta);
  }
}

#else

// The lanes form a grid. Neighbours have neighbouring rows, and a lone lane has all.
#define ROW_LANES (GROUP_SIZE < DEPTH ? GROUP_SIZE : DEPTH)
#define COLUMN_LANES (GROUP_SIZE / ROW_LANES)
#define OWN_ROWS (DEPTH / ROW_LANES)
// How many columns are loaded before any is stored.
#define AHEAD (OWN_ROWS < 4 ? 16 / T_BYTES : 1)

typedef struct {
  T products[COLUMN_LANES][DEPTH];
  REAL tails[COLUMN_LANES];
} Room;
FITS_SCRATCH(Room);

// A group has DEPTH of the rows below k, and its lanes take turns at the columns.
INLINE void reflect_rows(long item, __global T* a, __global T* right, __global T* lines, long m,
                         long n, long k, long groups, SCRATCH void* scratch) {
  SCRATCH Room* room = (SCRATCH Room*)scratch;
  const idx matrix = (uidx)item / (uidx)groups, group = (uidx)item % (uidx)groups;
  const idx top = ((k + 1) / DEPTH + group) * DEPTH;
  const int row_lane = LANE % ROW_LANES, column_lane = LANE / ROW_LANES;
  MOVE_TO(matrix);
#define ROW(r) (top + r * ROW_LANES + row_lane)
#define IS_BELOW(i) (i > k && i < m)

  T u[OWN_ROWS], products[OWN_ROWS];
  REAL tail = 0;
  FOR_EACH(r, 0, OWN_ROWS) {
    u[r] = IS_BELOW(ROW(r)) ? a[(k - 1) * m + ROW(r)] : (T)0;
    products[r] = (T)0;
  }
  for (idx first = k + 2 + column_lane; first < n; first += AHEAD * COLUMN_LANES) {
    T x[AHEAD][OWN_ROWS];
    FOR_EACH(j, 0, AHEAD) FOR_EACH(r, 0, OWN_ROWS) {
      const idx c = first + j * COLUMN_LANES;
      if (c >= n || !IS_BELOW(ROW(r))) continue;
      x[j][r] = a[c * m + ROW(r)] - times(u[r], MULTIPLES_OF_U[c]);
      products[r] += times(x[j][r], TOP_ROW[c]);
    }
    FOR_EACH(j, 0, AHEAD) {
      const idx c = first + j * COLUMN_LANES;
      if (c < n) tail += squared(TOP_ROW[c]);
    }
    FOR_EACH(j, 0, AHEAD) FOR_EACH(r, 0, OWN_ROWS) {
      const idx c = first + j * COLUMN_LANES;
      if (c < n && IS_BELOW(ROW(r))) a[c * m + ROW(r)] = x[j][r];
    }
  }
  FOR_EACH(r, 0, OWN_ROWS) room->products[column_lane][ROW(r) - top] = products[r];
  if (row_lane == 0) room->tails[column_lane] = tail;
  sync_lanes();

  if (column_lane > 0) return;
  tail = 0;
  FOR_EACH(j, 0, COLUMN_LANES) tail += room->tails[j];
  const Reflector h = make_reflector(TOP_ROW[k + 1], tail, NEGLIGIBLE_IF_SCALED);
  FOR_EACH(r, 0, OWN_ROWS) {
    const idx i = ROW(r);
    if (!IS_BELOW(i)) continue;
    T sum = (T)0;
    FOR_EACH(j, 0, COLUMN_LANES) sum += room->products[j][i - top];
    const T head = a[(k + 1) * m + i] - times(u[r], MULTIPLES_OF_U[k + 1]);
    const T v = i >= n ? (T)0 : i == k + 1 ? from_real(1) : times(TOP_ROW[i], h.scale);
    a[(k + 1) * m + i] = head;
    MULTIPLES_OF_V[i] = times(conjugate(h.tau), head + times(sum, h.scale));
    if (i < n) right[k * n + i] = v;
  }
  if (LANE == 0 && group == 0) {
    RIGHT_TAUS[k] = h.tau;
    ABOVE[k] = from_real(h.beta);
  }
}

#endif
