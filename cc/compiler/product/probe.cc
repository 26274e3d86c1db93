#include "cc/compiler/product/probe.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

#include "cc/base/error.h"
#include "cc/compiler/compile.h"
#include "cc/compiler/product/ptx.h"
#include "cc/ir/element.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

// No tile fits these, and k goes more than once around the longest ring of stages.
constexpr int64_t kM = 136, kN = 264, kK = 424;

std::recursive_mutex& Mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

// Small integers, so that the product is exact in every type.
int Entry(int64_t row, int64_t k) { return (row * 7 + k * 3 + row * k % 11) % 9 - 4; }

// [rows, kK], stored along k or along its rows.
ir::Value Operand(int64_t rows, bool along_k, ir::DType dtype) {
  std::string bytes;
  for (int64_t i = 0; i < rows * kK; ++i) {
    bytes += ir::EncodeFloat(along_k ? Entry(i / kK, i % kK) : Entry(i % rows, i / rows), dtype);
  }
  return along_k ? ir::Constant(bytes, dtype, {rows, kK})
                 : ir::SwapAxes(ir::Constant(bytes, dtype, {kK, rows}), 0, 1);
}

std::vector<float> ExactProduct() {
  std::vector<float> entries(kN * kK), product(kM * kN);
  for (int64_t i = 0; i < kN * kK; ++i) entries[i] = Entry(i % kN, i / kN);
  for (int64_t m = 0; m < kM; ++m) {
    for (int64_t k = 0; k < kK; ++k) {
      for (int64_t n = 0; n < kN; ++n)
        product[m * kN + n] += entries[k * kN + m] * entries[k * kN + n];
    }
  }
  return product;
}

// With both operands along k, and with both along their rows, which covers every layout.
bool GivesExactProducts(runtime::Device& device, const Tiling& tiling, ir::DType dtype) {
  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  graph.BeginOp("probe of the matrix units");
  Computation computation;
  for (bool along_k : {true, false}) {
    computation.outputs.push_back(
        ir::MatMul(Operand(kM, along_k, dtype), ir::SwapAxes(Operand(kN, along_k, dtype), 0, 1))
            .node());
  }
  Target target = TargetFor(device, /*allow_tf32=*/true);
  target.tiling = tiling.Name();
  const int64_t bytes = kM * kN * sizeof(float);
  const runtime::Allocation first(device.memory(), bytes), second(device.memory(), bytes);
  Compile(computation, 0, target)->Run({{first.buffer()}, {second.buffer()}});

  const std::vector<float> expected = ExactProduct();
  std::vector<float> result(expected.size());
  for (const runtime::Allocation* output : {&first, &second}) {
    device.queue().Download(result.data(), output->buffer(), bytes);
    if (result != expected) return false;
  }
  return true;
}

// Running out of memory says nothing about the units, so it is passed on.
template <typename Attempt>
bool Succeeds(const Attempt& attempt) {
  try {
    return attempt();
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
    return false;
  }
}

int64_t Probe(runtime::Device& device, Form form, ir::DType dtype) {
  // Some compilers end the process over foreign assembly, so it goes only to those that emit PTX.
  if (!EmitsPtx(device, form)) return 0;

  const Access rows{false, ir::kVectorAlignment / ir::SizeOf(dtype)};
  const std::vector<Tiling> tilings =
      TilingsOf(form, {{1, kM, kN, kK}, dtype, {rows, rows}, true}, device.info());
  // The driver may allow more local memory than it reports.
  for (int64_t limit : {INT64_MAX, device.info().local_memory}) {
    const Tiling* largest = nullptr;
    for (const Tiling& tiling : tilings) {
      const int64_t bytes = tiling.LocalBytes(dtype);
      if (bytes <= limit && (!largest || bytes > largest->LocalBytes(dtype))) largest = &tiling;
    }
    if (largest && Succeeds([&] { return GivesExactProducts(device, *largest, dtype); })) {
      return largest->LocalBytes(dtype);
    }
  }
  return 0;
}

}  // namespace

bool EmitsPtx(runtime::Device& device, Form form) {
  static auto& answers = *new std::map<std::tuple<runtime::Device*, Form>, bool>;
  const std::lock_guard lock(Mutex());
  if (const auto known = answers.find({&device, form}); known != answers.end())
    return known->second;
  const std::string entry = "probe_" + Name(form);
  const bool answer = Succeeds([&] {
    return !device.programs()
                .Build({{StrCat("__kernel void ", entry, "(void) {}"), entry, {TargetEdit(form)}}})
                .empty();
  });
  return answers[{&device, form}] = answer;
}

int64_t ProvenLocalBytes(runtime::Device& device, Form form, ir::DType dtype) {
  static auto& proven = *new std::map<std::tuple<runtime::Device*, Form, ir::DType>, int64_t>;
  // The probe's own products come back here, and must be let through.
  static bool is_probing = false;
  const std::lock_guard lock(Mutex());
  if (is_probing) return INT64_MAX;
  const auto key = std::tuple(&device, form, dtype);
  if (const auto known = proven.find(key); known != proven.end()) return known->second;

  is_probing = true;
  const std::unique_ptr<bool, void (*)(bool*)> reset(&is_probing,
                                                     [](bool* flag) { *flag = false; });
  const int64_t bytes = Probe(device, form, dtype);
  return proven[key] = bytes;
}

}  // namespace tf_opencl::compiler
