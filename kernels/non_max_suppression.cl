// Greedy non-max suppression in one work-group. In each round its work-items lower the scores of
// the boxes that overlap the last choice, and find the best of the rest.

#define LANE ((long)get_local_id(0))

typedef struct {
  float score;
  int index;
} Candidate;

// Intersection over union, for boxes given by any two opposite corners.
float overlap(float4 a, float4 b) {
  // Fused multiply-adds would move a result that lies on the threshold.
#pragma OPENCL FP_CONTRACT OFF
  const float2 a_low = fmin(a.lo, a.hi), a_high = fmax(a.lo, a.hi), a_size = a_high - a_low;
  const float2 b_low = fmin(b.lo, b.hi), b_high = fmax(b.lo, b.hi), b_size = b_high - b_low;
  const float a_area = a_size.x * a_size.y, b_area = b_size.x * b_size.y;
  if (a_area <= 0 || b_area <= 0) return 0;
  const float2 common = fmax(fmin(a_high, b_high) - fmax(a_low, b_low), 0.0f);
  const float common_area = common.x * common.y, whole = a_area + b_area - common_area;
  // So would a division that isn't correctly rounded, which one Newton step mends.
  const float quotient = common_area / whole;
  return quotient + fma(-quotient, whole, common_area) / whole;
}

// The highest score of all work-items; of equal ones, the first.
Candidate best_of_group(Candidate own, __local Candidate* all) {
  all[LANE] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int reach = GROUP_SIZE / 2; reach > 0; reach /= 2) {
    if (LANE < reach) {
      const Candidate a = all[LANE], b = all[LANE + reach];
      if (b.score > a.score || (b.score == a.score && b.index < a.index)) all[LANE] = b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const Candidate best = all[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return best;
}

// `settings` holds the thresholds of the overlap and of the score, and soft suppression's sigma.
void suppress(long item, __global const float* boxes, __global const float* settings,
              __global float* scores, __global int* chosen, __global float* chosen_scores,
              __global int* count, long n, long limit, __local void* scratch) {
  const float most_overlap = settings[0], least_score = settings[1], sigma = settings[2];
  Candidate last = {0, -1};
  int found = 0;
  for (; found < limit; ++found) {
    Candidate best = {-INFINITY, -1};
    for (long i = LANE; i < n; i += GROUP_SIZE) {
      float score = scores[i];
      if (found > 0 && score > least_score) {
        const float shared = overlap(vload4(i, boxes), vload4(last.index, boxes));
        if (sigma > 0) score *= exp(-0.5f / sigma * shared * shared);
        if (i == last.index || (!(sigma > 0) && shared > most_overlap)) score = -INFINITY;
        scores[i] = score;
      }
      if (score > least_score && score > best.score) {
        best.score = score;
        best.index = i;
      }
    }
    last = best_of_group(best, (__local Candidate*)scratch);
    if (last.index < 0) break;
    if (LANE == 0) {
      chosen[found] = last.index;
      chosen_scores[found] = last.score;
    }
  }
  if (LANE == 0) *count = found;
}
