// Greedy non-max suppression in one work-group. `settings` holds the thresholds of the overlap and
// of the score, and soft suppression's sigma.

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

// Takes the boxes by falling score, a work-item for each of the next GROUP_SIZE. Each tries its box
// against those already `kept`, and the best that is left then joins them, until none is. `order`
// has the places that the boxes had before they were sorted.
void suppress(long item, __global const float* boxes, __global const float* settings,
              __global const float* scores, __global const int* order, __global float* kept,
              __global int* chosen, __global float* chosen_scores, __global int* count, long n,
              long limit, __local void* scratch) {
  const float most_overlap = settings[0], least_score = settings[1];
  int found = 0, tried = 0;
  long first = 0;
  bool is_left = true;
  while (first < n && found < limit && !(scores[first] <= least_score)) {
    const long i = min(first + LANE, n - 1);
    const float4 box = vload4(i, boxes);
    is_left &= first + LANE < n && scores[i] > least_score;
    for (int j = tried; j < found && is_left; ++j) {
      is_left = !(overlap(box, vload4(j, kept)) > most_overlap);
    }
    const Candidate own = {is_left ? scores[i] : -INFINITY, is_left ? i : -1};
    const Candidate best = best_of_group(own, (__local Candidate*)scratch);
    if (is_left && best.index == i) {
      vstore4(box, found, kept);
      chosen[found] = order[i];
      chosen_scores[found] = best.score;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    const bool is_done = best.index < 0;
    is_left = is_done || (is_left && best.index != i);
    tried = is_done ? 0 : found;
    found += !is_done;
    first += is_done ? GROUP_SIZE : 0;
  }
  if (LANE == 0) *count = found;
}

// In each round the work-items lower the scores of the boxes that overlap the last choice, and find
// the best of the rest.
void soften(long item, __global const float* boxes, __global const float* settings,
            __global float* scores, __global int* chosen, __global float* chosen_scores,
            __global int* count, long n, long limit, __local void* scratch) {
  const float least_score = settings[1], sigma = settings[2];
  Candidate last = {0, -1};
  int found = 0;
  for (; found < limit; ++found) {
    Candidate best = {-INFINITY, -1};
    for (long i = LANE; i < n; i += GROUP_SIZE) {
      float score = scores[i];
      if (found > 0 && score > least_score) {
        const float shared = overlap(vload4(i, boxes), vload4(last.index, boxes));
        score = i == last.index ? -INFINITY : score * exp(-0.5f / sigma * shared * shared);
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
