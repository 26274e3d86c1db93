// The forward-backward algorithm of connectionist temporal classification, with a work-group for
// each sequence. Its work-items share the states of one time step, and later the time steps.
//
// A sequence with L labels has 2L + 1 states, blanks before, between and after its labels. The
// states of all sequences lie side by side, `width` in all, in `classes`, `alpha` and `beta`.
// COLLAPSE, MERGE and IGNORE_LONGER are the op's attributes.

#define LANE ((long)get_local_id(0))

T log_add(T a, T b) {
  const T larger = a > b ? a : b, smaller = a > b ? b : a;
  return smaller == -INFINITY ? larger : larger + log1p(exp(smaller - larger));
}

// Where the labels of `sequence` start. Grows with `sequence` even if the indices aren't sorted,
// so no two groups ever share states.
long first_label(__global const long* indices, long count, long sequence) {
  long low = 0, high = count;
  while (low < high) {
    const long middle = (low + high) / 2;
    if (indices[2 * middle] < sequence) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Writes the class of each state and returns their number, or 0 if a label is invalid. Labels
// from `end_class` on are padding, which only more padding may follow.
long list_states(__global const int* labels, long begin, long end, long blank, long end_class,
                 __global int* classes) {
  long count = 0;
  bool is_padding = false;
  classes[count++] = blank;
  for (long i = begin; i < end; ++i) {
    const int label = labels[i];
    if (label >= end_class) {
      is_padding = true;
    } else if (label < 0 || is_padding) {
      return 0;
    } else if (!COLLAPSE || i == begin || label != labels[i - 1]) {
      classes[count++] = label;
      classes[count++] = blank;
    }
  }
  return count;
}

// The log-probability of reaching state u in one step along `direction`, 1 or -1, given that of
// each state in the step before.
T arrivals(__global const T* before, __global const int* classes, long count, long u,
           long direction) {
  const bool is_label = u % 2;
  const long next = u - direction, skipped = next - direction;
  T sum = MERGE || !is_label ? before[u] : -(T)INFINITY;
  if (next >= 0 && next < count) sum = log_add(sum, before[next]);
  if (is_label && skipped >= 0 && skipped < count && !(MERGE && classes[skipped] == classes[u])) {
    sum = log_add(sum, before[skipped]);
  }
  return sum;
}

// `gradient` starts as the softmax. `valid` tells whether the CPU would accept the sequence.
void ctc_loss(long item, __global const T* log_softmax, __global const long* indices,
              __global const int* labels, __global const int* lengths, __global T* loss,
              __global T* gradient, __global uchar* valid, __global int* classes, __global T* alpha,
              __global T* beta, long max_time, long batch, long depth, long label_count, long width,
              long blank, long end_class, __local void* scratch) {
  const long begin = first_label(indices, label_count, item);
  const long end = first_label(indices, label_count, item + 1);
  classes += 2 * begin + item;
  alpha += 2 * begin + item;
  beta += 2 * begin + item;
  log_softmax += item * depth;
  gradient += item * depth;

  __local long* shared_count = (__local long*)scratch;
  if (LANE == 0) *shared_count = list_states(labels, begin, end, blank, end_class, classes);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  const long count = *shared_count;
  const int length = lengths[item];
  const bool is_too_long = end - begin > length;
  const bool is_sound = count > 0 && length >= 0 && length <= max_time;
  const long steps = is_sound && !(IGNORE_LONGER && is_too_long) ? length : 0;

  // Both directions include the probability of the state itself.
  for (long t = 0; t < steps; ++t) {
    const long back = steps - 1 - t;
    for (long u = LANE; u < count; u += GROUP_SIZE) {
      T forward = u < 2 ? 0 : -INFINITY, backward = u >= count - 2 ? 0 : -INFINITY;
      if (t > 0) {
        forward = arrivals(alpha + (t - 1) * width, classes, count, u, 1);
        backward = arrivals(beta + (back + 1) * width, classes, count, u, -1);
      }
      alpha[t * width + u] = forward + log_softmax[t * batch * depth + classes[u]];
      beta[back * width + u] = backward + log_softmax[back * batch * depth + classes[u]];
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
  }

  const T total = steps == 0 ? (T)0 : count > 1 ? log_add(beta[0], beta[1]) : beta[0];
  if (LANE == 0) {
    loss[item] = is_sound ? 0 - total : (T)NAN;
    valid[item] = is_sound && (IGNORE_LONGER || !is_too_long);
  }
  for (long t = LANE; t < max_time; t += GROUP_SIZE) {
    const long row = t * batch * depth;
    if (t >= steps) {
      for (long c = 0; c < depth; ++c) gradient[row + c] = 0;
    } else if (total != -INFINITY) {
      for (long u = 0; u < count; ++u) {
        const T own = log_softmax[row + classes[u]];
        if (own == -INFINITY) continue;
        gradient[row + classes[u]] -=
            exp(alpha[t * width + u] - total + (beta[t * width + u] - own));
      }
    }
  }
}
