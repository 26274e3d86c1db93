// Elimination by square blocks of BLOCK x BLOCK multipliers in local memory. Each lane holds a
// line of BLOCK elements of the matrix in registers, and all lanes read the same multiplier.

#include "linalg/group.cl"
#include "routines/registers.cl"
// With twice the registers, a core may have no room for a larger group.
#if CAN_DOUBLE_REGISTERS && BLOCK * T_BYTES > 128 && GROUP_SIZE <= 256
#include "vendor/intel_registers.cl"
#endif

typedef struct __attribute__((aligned(16))) {
  // at[k][i] is the multiple of element k that is taken from element i. The padding keeps vectors
  // aligned, and spreads a transposing load over the banks.
  T at[BLOCK][BLOCK + 16 / T_BYTES];
} Block;

// A lone work-item holds PACK neighbouring lines at once, in vectors.
#if GROUP_SIZE == 1 && !IS_COMPLEX && BLOCK >= 16
#define PACK 16
#if IS_DOUBLE
typedef double16 Pack;
#else
typedef float16 Pack;
#endif
#define TIMES(multiplier, pack) ((multiplier) * (pack))
#define OVER(pack, divisor, reciprocal) ((pack) / (divisor))

// The first `count` are read or written, `step` apart.
static Pack load_pack(__global const T* x, long step, idx count) {
  if (step == 1 && count >= PACK) return vload16(0, x);
  T parts[PACK] = {0};
  for (int i = 0; i < min(count, (idx)PACK); ++i) parts[i] = x[i * step];
  return vload16(0, parts);
}

static void store_pack(Pack pack, __global T* x, long step, idx count) {
  if (step == 1 && count >= PACK) return vstore16(pack, 0, x);
  T parts[PACK];
  vstore16(pack, 0, parts);
  for (int i = 0; i < min(count, (idx)PACK); ++i) x[i * step] = parts[i];
}
#define share_pack(pack, x) vstore16(pack, 0, x)
#else
#define PACK 1
typedef T Pack;
#define TIMES times
#define OVER over_known
#define load_pack(x, step, count) (*(x))
#define store_pack(pack, x, step, count) (*(x) = (pack))
#define share_pack(pack, x) (*(x) = conjugate(pack))
#endif

// The lane's lines among the first `count` of `most`. If the compiler didn't see that a lane has
// just one, it would load all multipliers ahead of the loop, and run out of registers.
#define FOR_LINE(t, count, most)                                \
  for (int t = LANE * PACK; t < (most); t += GROUP_SIZE * PACK) \
    if (t < (count))

// at[k][i] = a[k * k_stride + i * i_stride]. Beyond the counts it is the identity.
INLINE void load_block(SCRATCH Block* block, __global const T* a, idx k_stride, idx i_stride,
                       int k_count, int i_count, bool conjugates) {
  const bool along_i = i_stride == 1 || i_stride == -1;
#pragma unroll 8
  for (int e = LANE; e < BLOCK * BLOCK; e += GROUP_SIZE) {
    const int k = along_i ? e / BLOCK : e % BLOCK, i = along_i ? e % BLOCK : e / BLOCK;
    const T x = k < k_count && i < i_count ? a[k * k_stride + i * i_stride] : from_real(i == k);
    block->at[k][i] = conjugates ? conjugate(x) : x;
  }
}

// Where a line lies. It has `count` elements, and is the first of `lines` that are left.
typedef struct {
  __global T* at;
  idx stride;
  int count;
  idx lines;
} Place;

INLINE void load_line(Pack* line, Place x) {
  FOR_STEP(i, 0, BLOCK) {
    line[i] = i < x.count ? load_pack(x.at + i * x.stride, 1, x.lines) : (Pack)0;
  }
}

INLINE void store_line(const Pack* line, Place x) {
  FOR_STEP(i, 0, BLOCK) {
    if (i < x.count) store_pack(line[i], x.at + i * x.stride, 1, x.lines);
  }
}

// Loads a line, less the multiples of a finished one at `known`. Those are summed first, which
// rounds far less than taking each from the larger element.
INLINE void load_eliminated(Pack* line, Place x, SCRATCH const Block* block,
                            __global const T* known) {
#if GROUP_SIZE == 1
  Pack finished[BLOCK];
  load_line(finished, (Place){(__global T*)known, x.stride, BLOCK, x.lines});
  FOR_STEP(part, 0, BLOCK / 4) {
    Pack sums[4] = {(Pack)0, (Pack)0, (Pack)0, (Pack)0};
    FOR_STEP(k, 0, BLOCK)
    UNROLLED(i, 0, 4) sums[i] += TIMES(block->at[k][4 * part + i], finished[k]);
    UNROLLED(i, 0, 4) line[4 * part + i] = sums[i];
  }
#else
  // Some elements arrive while the last are used.
  enum { kMost = (HAS_FEW_REGISTERS ? 16 : 32) / T_BYTES, kAhead = BLOCK < kMost ? BLOCK : kMost };
  T next[kAhead];
  FOR_EACH(k, 0, kAhead) next[k] = known[k * x.stride];
  FOR_EACH(i, 0, BLOCK) line[i] = (T)0;
#pragma unroll 1
  for (int first = 0; first < BLOCK; first += kAhead) {
    T now[kAhead];
    FOR_EACH(k, 0, kAhead) {
      now[k] = next[k];
      if (first + kAhead < BLOCK) next[k] = known[(first + kAhead + k) * x.stride];
    }
    FOR_EACH(k, 0, kAhead) FOR_EACH(i, 0, BLOCK) line[i] += times(block->at[first + k][i], now[k]);
  }
#endif
  FOR_STEP(i, 0, BLOCK) {
#if HAS_FEW_REGISTERS
    // With a branch around each load, Intel's compiler spills.
    const Pack own = load_pack(x.at + min(i, x.count - 1) * x.stride, 1, x.lines);
    line[i] = (i < x.count ? own : (Pack)0) - line[i];
#else
    line[i] = (i < x.count ? load_pack(x.at + i * x.stride, 1, x.lines) : (Pack)0) - line[i];
#endif
  }
}

// Takes the multiples of `x` out of the elements behind number k.
INLINE void eliminate(Pack* line, SCRATCH const T* multipliers, int k, Pack x) {
  FOR_STEP(i, GROUP_SIZE == 1 ? k + 1 : 0, BLOCK) if (i > k) line[i] -= TIMES(multipliers[i], x);
}

// Forward substitution. Reads only at[k][i] with i >= k. Unless the diagonal counts as ones,
// its reciprocals are in the padding.
INLINE void substitute(Pack* line, SCRATCH const Block* block, bool has_unit_diagonal) {
  FOR_STEP(k, 0, BLOCK) {
    if (!has_unit_diagonal) line[k] = OVER(line[k], block->at[k][k], block->at[k][BLOCK]);
    eliminate(line, block->at[k], k, line[k]);
  }
}
