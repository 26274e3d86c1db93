#include "cc/ir/scan.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/ir/ir.h"

namespace tf_opencl::ir {
namespace {

// A split line is read twice, which fewer blocks than this don't make up for.
constexpr int64_t kFewestBlocks = 8;
// The run for a line that would leave most lanes idle with a full one.
constexpr int kShortRun = 5;

const char* MacroFor(Accumulation accumulation, DType dtype) {
  if (accumulation == Accumulation::kSum) return "SUM";
  if (accumulation == Accumulation::kProd) return IsComplex(dtype) ? "COMPLEX_PRODUCT" : "PRODUCT";
  Ensure(IsFloat(dtype), "a running log-sum-exp of ", dtype);
  return "LOG_SUM_EXP";
}

// How many neighbouring elements a lane holds. An odd number spreads local memory's banks.
int RunOf(DType dtype) { return 64 / std::max(4, SizeOf(dtype)) - 1; }

int64_t RootOf(int64_t n) { return static_cast<int64_t>(std::sqrt(n)); }

// Who scans what: see kernels/routines/scan.cl.
struct Layout {
  std::string entry;
  int64_t block_length;
  int64_t blocks;
  int64_t items;
  int run;

  bool is_split() const { return entry != "scan_side_by_side" && blocks > 1; }
};

// Each block goes through the totals of those before it, so their number grows as a square root.
Layout ChooseLayout(int64_t lines, int64_t length, int64_t inner, DType dtype) {
  const int group = Routine::kLargestGroup;
  int run = RunOf(dtype);
  const auto cut = [&](const char* entry, int64_t blocks, int64_t unit) -> Layout {
    const int64_t block_length = RoundUp(CeilDiv(length, std::max<int64_t>(blocks, 1)), unit);
    blocks = CeilDiv(length, block_length);
    if (blocks < kFewestBlocks) return {entry, length, 1, lines, run};
    return {entry, block_length, blocks, lines * blocks, run};
  };
  // Lines that are short, or far outnumber their elements, each get one work-item.
  if (inner > 1) {
    const bool stays_whole = length <= 512 || lines / 8 >= length;
    return cut("scan_alone", stays_whole ? 1 : RootOf(length), run);
  }
  if (length > 64 && lines / 32 < length) {
    if (length <= kShortRun * group) run = std::min(run, kShortRun);
    return cut("scan_together", RootOf(lines * length) / 4 / lines, run * group);
  }
  if (length <= run / 2 || lines < group) return cut("scan_alone", 1, 1);
  return {"scan_side_by_side", group, lines, CeilDiv(lines, group), run};
}

}  // namespace

Value Scan(Accumulation accumulation, const Value& x, int axis, ScanOptions options) {
  axis = NormalizeAxis(axis, x.rank());
  Value wide = Widen(x);
  if (x.size() == 0) return wide;
  const DType dtype = wide.dtype();
  const int64_t length = x.dim(axis);
  if (accumulation == Accumulation::kSum && IsInteger(dtype) && IsBroadcastScalar(x.node())) {
    // Keras counts ones to make its causal masks, which then need no memory.
    const Value position = Iota(x.shape(), axis, IndexType(length));
    const Value before = options.reverse ? length - 1 - position : position;
    return Cast(options.exclusive ? before : before + 1, dtype) * wide;
  }
  if (accumulation == Accumulation::kSum && IsComplex(dtype)) {
    // One part may overflow while the other goes on.
    return Complex(CumSum(Real(x), axis, options), CumSum(Imag(x), axis, options));
  }
  const int64_t inner = NumElements(SubDims(x.shape(), axis + 1));
  const Layout layout = ChooseLayout(x.size() / length, length, inner, dtype);
  const bool sticks = accumulation != Accumulation::kLogSumExp && !IsInteger(dtype);
  const int total_size = !sticks ? 1 : accumulation == Accumulation::kSum ? 3 : 2;

  Routine routine;
  routine.file = "routines/scan";
  routine.entry = layout.entry;
  routine.defines = {{"T", StorageTypeName(dtype)},
                     {"REAL", StorageTypeName(RealType(dtype))},
                     {MacroFor(accumulation, dtype), "1"},
                     {"STICKS", sticks ? "1" : "0"},
                     {"REVERSE", options.reverse ? "1" : "0"},
                     {"IS_SPLIT", layout.is_split() ? "1" : "0"},
                     {"RUN", std::to_string(layout.run)}};
  routine.sizes = {length, inner, layout.block_length, layout.blocks, options.exclusive};
  routine.items = layout.items;
  routine.cooperative = layout.entry != "scan_alone";
  routine.scratch_per_lane = SizeOf(dtype) * (layout.run + 2 * (total_size + 1));
  routine.inputs = {wide, Zeros({0}, dtype), Zeros({0}, dtype)};
  const auto pass = [&](const char* name, const Dims& shape) {
    routine.defines["PASS"] = name;
    routine.outputs = {{dtype, shape}};
    return Run(routine)[0];
  };
  if (layout.is_split()) routine.inputs[1] = pass("TOTALS", {layout.items, total_size});
  if (layout.is_split() && sticks) routine.inputs[2] = pass("STUCK", {layout.items});
  return pass("VALUES", x.shape());
}

Value CumSum(const Value& x, int axis, ScanOptions options) {
  return Scan(Accumulation::kSum, x, axis, options);
}

}  // namespace tf_opencl::ir
