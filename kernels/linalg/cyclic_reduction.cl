// Solves long tridiagonal systems through a tree, by elimination with partial pivoting in another
// order. Two neighbouring rows are a link: two equations between the pair of unknowns on their left
// and the pair on their right. `join_links` makes one link of FAN, by eliminating the pairs between
// them, and `fill_pairs` finds those pairs again from the outer ones. An item has one such run of
// links, for one right-hand side, its line.
//
// At the bottom, where IS_BOTTOM is set, pair j is x[2j - 1] and x[2j]. Above, the links are stored
// as [line, link, 2] equations. `pivots` is [FAN - 1, 2, TERMS, items].

#include "linalg/group.cl"

// The coefficients of the pair to eliminate, of the run's first and of the next; and the right side.
enum { OWN = 0, FIRST = 2, NEXT = 4, SIDE = 6, TERMS = 7 };
typedef struct {
  T at[TERMS];
} Equation;

#define PIVOT(step, which, term) pivots[(((step) * 2 + (which)) * TERMS + (term)) * items + item]

// Row k of a system of n. A further one says that its unknown is zero.
INLINE Equation row_of(__global const T* above, __global const T* sides, long n, long columns,
                       long k, int which) {
  __global const T *middle = above + n, *below = middle + n;
  T terms[3] = {(T)0, from_real(magnitude(below[n - 1]) + magnitude(middle[n - 1])), (T)0};
  if (k < n) {
    terms[0] = k > 0 ? below[k] : (T)0;
    terms[1] = middle[k];
    terms[2] = k + 1 < n ? above[k] : (T)0;
  }
  const T zero = (T)0, side = k < n ? sides[k * columns] : zero;
  if (which == 0) return (Equation){{terms[0], terms[1], zero, zero, terms[2], zero, side}};
  return (Equation){{zero, terms[0], zero, zero, terms[1], terms[2], side}};
}

// Takes `term` out of the equations after the first, once that has the largest.
INLINE void eliminate(Equation* equations, int count, int term) {
  UNROLLED(i, 1, 4) {
    if (i >= count) continue;
    const bool is_larger = magnitude(equations[i].at[term]) > magnitude(equations[0].at[term]);
    UNROLLED(t, 0, TERMS) {
      const T kept = equations[0].at[t], other = equations[i].at[t];
      equations[0].at[t] = is_larger ? other : kept;
      equations[i].at[t] = is_larger ? kept : other;
    }
  }
  UNROLLED(i, 1, 4) {
    if (i >= count) continue;
    const T factor = over(equations[i].at[term], equations[0].at[term]);
    UNROLLED(t, 1, TERMS) if (t > term) equations[i].at[t] -= times(factor, equations[0].at[t]);
    equations[i].at[term] = (T)0;
  }
}

INLINE void move_pair(Equation* equation, int from, int to) {
  UNROLLED(i, 0, 2) {
    equation->at[to + i] = equation->at[from + i];
    equation->at[from + i] = (T)0;
  }
}

// The pair for which the two equations hold, of which the first alone has its first unknown.
INLINE void solve_pair(const Equation* equations, const T* first, const T* next, T* own) {
  T rest[2];
  UNROLLED(i, 0, 2) {
    rest[i] = equations[i].at[SIDE];
    UNROLLED(j, 0, 2) {
      rest[i] -= times(equations[i].at[FIRST + j], first[j]);
      rest[i] -= times(equations[i].at[NEXT + j], next[j]);
    }
  }
  own[1] = over(rest[1], equations[1].at[OWN + 1]);
  own[0] = over(rest[0] - times(equations[0].at[OWN + 1], own[1]), equations[0].at[OWN]);
}

// `given` is the diagonals or the links. `least` gets the size of each item's smallest pivot. Where
// one run is all of a line, `joined` gets the line's outer pairs, which are half zeros.
void join_links(long item, __global const T* given, __global const T* sides, __global T* joined,
                __global T* pivots, __global REAL* least, long n, long columns, long links,
                long runs, long items) {
  const uidx line = (uidx)item / (uidx)runs, begin = (uidx)item % (uidx)runs * FAN;
  const uidx matrix = line / (uidx)columns;
  const int count = min((long)FAN, links - begin);
  Equation equations[4];
  REAL smallest = INFINITY;
  for (int step = 0; step < count; ++step) {
    UNROLLED(i, 0, 2) {
#if IS_BOTTOM
      equations[2 + i] = row_of(given + matrix * 3 * n, sides + matrix * (n - 1) * columns + line, n,
                                columns, 2 * (long)(begin + step) + i, i);
#else
      __global const T* stored = given + ((line * links + begin + step) * 2 + i) * TERMS;
      UNROLLED(t, 0, TERMS) equations[2 + i].at[t] = stored[t];
#endif
    }
    if (step > 0) {
      eliminate(equations, 4, OWN);
      eliminate(equations + 1, 3, OWN + 1);
      UNROLLED(i, 0, 2) {
        smallest = fmin(smallest, magnitude(equations[i].at[OWN + i]));
        UNROLLED(t, 0, TERMS) PIVOT(step - 1, i, t) = equations[i].at[t];
      }
    }
    UNROLLED(i, 0, 2) {
      equations[i] = equations[2 + i];
      if (step == 0) move_pair(equations + i, OWN, FIRST);
      move_pair(equations + i, NEXT, OWN);
    }
  }
  if (runs > 1) {
    UNROLLED(i, 0, 2) {
      move_pair(equations + i, OWN, NEXT);
      move_pair(equations + i, FIRST, OWN);
      UNROLLED(t, 0, TERMS) joined[(item * 2 + i) * TERMS + t] = equations[i].at[t];
    }
  } else {
    const T zeros[2] = {(T)0, (T)0};
    T ends[2];
    UNROLLED(i, 0, 2) equations[i].at[OWN + 1] = equations[i].at[FIRST + 1];
    eliminate(equations, 2, OWN);
    solve_pair(equations, zeros, zeros, ends);
    UNROLLED(i, 0, 2) smallest = fmin(smallest, magnitude(equations[i].at[OWN + i]));
    UNROLLED(i, 0, 4) joined[item * 4 + i] = i == 1 ? ends[1] : i == 2 ? ends[0] : (T)0;
  }
  least[item] = smallest;
}

// From the `outer` pairs [line, runs + 1] to all, [line, links + 1].
void fill_pairs(long item, __global const T* pivots, __global const T* outer, __global T* pairs,
                long links, long runs, long items) {
  const uidx line = (uidx)item / (uidx)runs, begin = (uidx)item % (uidx)runs * FAN;
  const int count = min((long)FAN, links - begin);
  outer += (item + line) * 2;
  pairs += (line * (links + 1) + begin) * 2;
  const T first[2] = {outer[0], outer[1]};
  T next[2] = {outer[2], outer[3]};
  if (begin == 0) UNROLLED(i, 0, 2) pairs[i] = first[i];
  UNROLLED(i, 0, 2) pairs[2 * count + i] = next[i];
  for (int step = count - 1; step > 0; --step) {
    Equation equations[2];
    T own[2];
    UNROLLED(i, 0, 2) UNROLLED(t, 0, TERMS) equations[i].at[t] = PIVOT(step - 1, i, t);
    solve_pair(equations, first, next, own);
    UNROLLED(i, 0, 2) pairs[2 * step + i] = next[i] = own[i];
  }
}
