// A convolution's `quick` filter gradient was summed with other zeros among its terms than those of
// the padding. That shows only where an infinity or a NaN meets them, and then in some tap of the
// same channel and feature. Only such elements are summed again, term by term.
//
// An item has one element for one part of the output's rows. There are three axes; `plane` and
// `row` are the outer two. WIDEN turns a stored T into a float.

INLINE bool is_spoilt(__global const float* quick, idx pair, idx pairs, idx elements) {
  bool is_finite = true;
  for (idx at = pair; at < elements; at += pairs) is_finite &= isfinite(quick[at]) != 0;
  return !is_finite;
}

#define AXIS(name) \
  long name##_inputs, long name##_outputs, long name##_taps, long name##_dilation, long name##_before
#define POSITION(name, output, tap) ((output) + (tap) * name##_dilation - name##_before)
#define EXISTS(name, position) ((position) >= 0 && (position) < name##_inputs)

void mend_filter_gradient(long item, __global const float* quick, __global const T* x,
                          __global const T* dy, __global float* parts, AXIS(plane), AXIS(row),
                          AXIS(column), long channels, long features, long rows, long part_rows) {
  const uidx pairs = channels * features, elements = plane_taps * row_taps * column_taps * pairs;
  const uidx part = (uidx)item / elements, element = (uidx)item % elements;
  if (!is_spoilt(quick, element % pairs, pairs, elements)) {
    parts[item] = part == 0 ? quick[element] : 0;
    return;
  }
  const uidx tap = element / pairs, line = tap / (uidx)column_taps;
  const uidx end = min(rows, (part + 1) * part_rows);
  x += element % pairs / (uidx)features;
  dy += element % (uidx)features;
  float total = 0;
  for (uidx number = part * part_rows; number < end && !isnan(total); ++number) {
    const uidx sheet = number / (uidx)row_outputs, image = sheet / (uidx)plane_outputs;
    const idx plane = POSITION(plane, sheet % (uidx)plane_outputs, line / (uidx)row_taps);
    const idx row = POSITION(row, number % (uidx)row_outputs, line % (uidx)row_taps);
    const long first = ((image * plane_inputs + plane) * row_inputs + row) * column_inputs;
    float sum = 0;
    for (idx output = 0; output < column_outputs; ++output) {
      const idx column = POSITION(column, output, tap % (uidx)column_taps);
      const bool exists = EXISTS(plane, plane) && EXISTS(row, row) && EXISTS(column, column);
      const float input = exists ? WIDEN(x[(first + column) * channels]) : 0;
      sum += input * WIDEN(dy[(number * column_outputs + output) * features]);
    }
    total += sum;
  }
  parts[item] = total;
}
