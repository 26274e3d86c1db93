// The function stage_<STAGE> of pass.cl, which includes this once for each stage. It splits the
// transforms that the earlier stages have left into RADIX shorter ones (decimation in frequency).

#if STAGE < STAGES

#define PASTE(name, stage) name##stage
#define NUMBERED(name, stage) PASTE(name, stage)
#define RADIX NUMBERED(RADIX_, STAGE)
#define EVEN (RADIX & -RADIX)
#define ODD (RADIX / EVEN)
#define HALVINGS ((EVEN > 1) + (EVEN > 2) + (EVEN > 4) + (EVEN > 8))
#define UNIT(power) (T)(units[STAGE][2 * (power)], units[STAGE][2 * (power) + 1])

// The transform of RADIX points: halvings, and then direct sums for the odd factor.
INLINE void NUMBERED(butterfly_, STAGE)(T* v, T* out) {
  UNROLLED(level, 0, HALVINGS) UNROLLED(pair, 0, RADIX / 2) {
    const int reach = RADIX / 2 >> level, j = pair % reach, at = 2 * (pair - j) + j;
    const T difference = v[at] - v[at + reach];
    v[at] += v[at + reach];
    v[at + reach] = j == 0           ? difference
                    : 2 * j == reach ? times_minus_i(difference)
                                     : times(difference, UNIT(j << level));
  }
  UNROLLED(part, 0, EVEN) {
    const int low = ((part & 1) << 3 | (part & 2) << 1 | (part & 4) >> 1 | part >> 3) * EVEN / 16;
    T* x = v + part * ODD;
    out[low] = x[0];
    UNROLLED(q, 1, ODD / 2 + 1) {
      const T difference = x[q] - x[ODD - q];
      x[q] += x[ODD - q];
      x[ODD - q] = difference;
      out[low] += x[q];
    }
    UNROLLED(p, 1, ODD / 2 + 1) {
      T cosines = x[0], sines = (T)0;
      UNROLLED(q, 1, ODD / 2 + 1) {
        cosines += x[q] * (UNIT(p * q % ODD * EVEN)).x;
        sines += x[ODD - q] * (UNIT(p * q % ODD * EVEN)).y;
      }
      out[low + p * EVEN] = cosines - times_minus_i(sines);
      out[low + (ODD - p) * EVEN] = cosines + times_minus_i(sines);
    }
  }
}

INLINE void NUMBERED(stage_, STAGE)(const Pass* pass) {
  enum {
    kButterflies = POINTS / RADIX,
    kRest = kButterflies / BEFORE(STAGE),
    kIsAcross = STAGE == 0 ? READS_ACROSS : WRITES_ACROSS,
    kWrites = STAGE == STAGES - 1 && !UNTANGLES
  };
  for (uint t = LANE; t < LINES * kButterflies; t += GROUP_SIZE) {
    const uint own = kIsAcross ? t % LINES : t / kButterflies;
    const uint butterfly = kIsAcross ? t / LINES : t % kButterflies;
    const uint k = butterfly % BEFORE(STAGE), j = butterfly / BEFORE(STAGE);
    const uidx line = pass->first_line + own;
    if (line >= pass->lines) continue;
    SCRATCH T* points = pass->scratch + own * PITCH + place_of(k) + j;
    T v[RADIX], out[RADIX];
#if STAGE == 0
    read_points(pass, line, j, v);
#else
    UNROLLED(q, 0, RADIX) v[q] = points[q * DISTANCE(STAGE)];
#endif
    NUMBERED(butterfly_, STAGE)(v, out);
    if (kWrites) {
      write_points(pass, line, k, out);
    } else {
      __global const T* twiddles = pass->twiddles + STAGE * POINTS + j;
      UNROLLED(p, 1, RADIX) if (kRest > 1) out[p] = times(out[p], twiddles[p * kRest]);
      UNROLLED(p, 0, RADIX) points[p * DISTANCE(STAGE)] = out[p];
    }
  }
  if (!kWrites) sync_lanes();
}

#endif
#undef STAGE
