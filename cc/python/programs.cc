// Records, compiles and runs small computations without TensorFlow, for the benchmarks and the
// tuner.

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cc/base/error.h"
#include "cc/compiler/compile.h"
#include "cc/executor/plan.h"
#include "cc/executor/targets.h"
#include "cc/ir/convolution.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/passes/passes.h"
#include "cc/python/bindings.h"
#include "cc/schedule/product/choice.h"

namespace tf_opencl::python {
namespace {

using pybind11::literals::operator""_a;
using ir::Dims;
using ir::Value;

ir::DType ParseDType(const std::string& name) {
  const auto dtype = ir::DTypeNamed(name);
  Require(dtype && ir::IsNumeric(*dtype), "there is no number type '", name, "'");
  return *dtype;
}

class DeviceArray {
 public:
  DeviceArray(int index, int64_t bytes)
      : device_(DeviceAt(index)), bytes_(bytes), memory_(device_.memory(), bytes) {}

  runtime::Buffer BufferOf(int64_t bytes, const runtime::Device& device) const {
    Require(&device == &device_, "the array is on another device");
    Require(bytes <= bytes_, "the array has ", bytes_, " bytes, but ", bytes, " are needed");
    return memory_.buffer();
  }

  void Upload(const py::buffer& source) {
    const py::buffer_info bytes = Bytes(source, /*writable=*/false);
    device_.queue().Upload(BufferOf(bytes.size, device_), bytes.ptr, bytes.size);
  }

  void Download(const py::buffer& destination) {
    const py::buffer_info bytes = Bytes(destination, /*writable=*/true);
    device_.queue().Download(bytes.ptr, BufferOf(bytes.size, device_), bytes.size);
  }

  // All bits set is a NaN of every width.
  void Poison(int64_t bytes) {
    const uint8_t ones = 0xff;
    device_.queue().Fill(BufferOf(bytes, device_), &ones, 1, bytes);
  }

 private:
  static py::buffer_info Bytes(const py::buffer& buffer, bool writable) {
    py::buffer_info info = buffer.request(writable);
    Require(info.ndim == 1 && info.itemsize == 1 && info.strides[0] == 1,
            "expected a run of bytes");
    return info;
  }

  runtime::Device& device_;
  int64_t bytes_;
  runtime::Allocation memory_;
};

struct Program {
  void Enqueue(const std::vector<const DeviceArray*>& arrays, int times) const {
    Require(arrays.size() == bytes.size(), "expected ", bytes.size(), " arrays, the outputs last");
    std::vector<executor::Binding> bindings;
    for (size_t i = 0; i < arrays.size(); ++i) {
      Require(arrays[i] != nullptr, "array ", i, " is None");
      bindings.push_back({arrays[i]->BufferOf(bytes[i], *device)});
    }
    for (int i = 0; i < times; ++i) plan->Run(bindings);
  }

  runtime::Device* device;
  Dims bytes;  // Of each input, and of each output.
  std::shared_ptr<executor::Plan> plan;
};

// Belongs to one thread at a time.
struct Recording {
  ir::Graph graph;
  Dims input_bytes;
};

struct Lazy {
  std::shared_ptr<Recording> recording;
  Value value;
};

Lazy AddInput(const std::shared_ptr<Recording>& recording, const std::string& dtype,
              const Dims& shape) {
  const ir::Graph::Scope scope(recording->graph);
  Require(ir::NumElements(shape) > 0, "an input must not be empty, but has the shape ", shape);
  const ir::InputNode input{static_cast<int>(recording->input_bytes.size()), false, true};
  const Value value = ir::Input(input, ParseDType(dtype), shape);
  recording->input_bytes.push_back(value.node()->bytes());
  return {recording, value};
}

// These turn a function of the IR into a method of Lazy.
template <typename... Arguments>
auto Method(Value (*function)(const Value&, Arguments...)) {
  return [function](const Lazy& x, Arguments... arguments) {
    const ir::Graph::Scope scope(x.recording->graph);
    return Lazy{x.recording, function(x.value, arguments...)};
  };
}

template <typename... Arguments>
auto BinaryMethod(Value (*function)(const Value&, const Value&, Arguments...)) {
  return [function](const Lazy& x, const Lazy& y, Arguments... arguments) {
    Require(x.recording == y.recording, "the values belong to different recordings");
    const ir::Graph::Scope scope(x.recording->graph);
    return Lazy{x.recording, function(x.value, y.value, arguments...)};
  };
}

std::vector<std::pair<std::string, std::vector<std::string>>> Tilings(const Lazy& x, int index,
                                                                      bool allow_tf32) {
  const ir::Graph::Scope scope(x.recording->graph);
  const compiler::Target target =
      executor::TargetFor(DeviceAt(index), allow_tf32, {{x.value.node()}, {}});
  std::vector<std::pair<std::string, std::vector<std::string>>> products;
  for (const ir::Node* node : ir::Ancestors(ChooseConvolutions({x.value.node()}, target))) {
    if (!node->As<ir::ProductNode>() ||
        compiler::IsUnfitForTiles(*node->As<ir::ProductNode>(), target))
      continue;
    const compiler::Problem problem = compiler::ProblemOf(node, target);
    std::vector<std::string> names;
    for (const compiler::Tiling& tiling : RankTilings(problem, target))
      names.push_back(tiling.Name());
    products.emplace_back(problem.Key(), std::move(names));
  }
  return products;
}

// Its outputs are `x` and then `others`.
ir::Computation ComputationOf(const Lazy& x, std::vector<Lazy> others) {
  ir::Computation computation;
  others.insert(others.begin(), x);
  for (const Lazy& output : others) {
    Require(output.recording == x.recording, "the values belong to different recordings");
    Require(output.value.size() > 0, "the result is empty");
    computation.outputs.push_back(output.value.node());
  }
  return computation;
}

Program Compile(const Lazy& x, int index, bool allow_tf32, const std::string& tiling,
                const std::vector<Lazy>& others) {
  const ir::Graph::Scope scope(x.recording->graph);
  const ir::Computation computation = ComputationOf(x, others);
  runtime::Device& device = DeviceAt(index);
  compiler::Target target = executor::TargetFor(device, allow_tf32, computation);
  target.tiling = tiling;
  Dims bytes = x.recording->input_bytes;
  const int num_inputs = bytes.size();
  for (const ir::Node* output : computation.outputs) bytes.push_back(output->bytes());
  return {&device, bytes,
          std::make_shared<executor::Plan>(device, computation, num_inputs, target)};
}

// The programs for a family's example, and the options to build them with. It needs no device.
std::pair<std::vector<ProgramSource>, std::string> Sources(const Lazy& x, const std::string& family,
                                                           bool allow_tf32,
                                                           const std::vector<Lazy>& others,
                                                           const std::string& tiling) {
  const ir::Graph::Scope scope(x.recording->graph);
  compiler::Target target = compiler::ExampleTarget(compiler::FamilyNamed(family));
  executor::ApplySettings(target);
  target.allow_tf32 = allow_tf32;
  target.tiling = tiling;
  const compiler::Program program =
      compiler::Compile(ComputationOf(x, others), x.recording->input_bytes.size(), target);
  return {program.sources, program.options};
}

void BindConvolutions(py::module_& module, py::class_<Lazy>& lazy) {
  using ir::Window;
  py::class_<Window>(module, "Window")
      .def(py::init([](const Dims& input, const Dims& taps, const Dims& strides, const Dims& before,
                       const Dims& output) {
             for (const Dims* list : {&taps, &strides, &before, &output}) {
               Require(list->size() == input.size(), "a window's lists must have one length");
             }
             return Window{input, taps, strides, Dims(input.size(), 1), before, output};
           }),
           "input"_a, "taps"_a, "strides"_a, "before"_a, "output"_a);
  lazy.def("convolve", BinaryMethod(ir::Convolve))
      .def("input_gradient", BinaryMethod(ir::ConvolveInputGradient))
      .def("filter_gradient", BinaryMethod(ir::ConvolveFilterGradient));
}

TF_OPENCL_BINDINGS(module) {
  py::class_<DeviceArray>(module, "DeviceArray")
      .def(py::init<int, int64_t>(), "index"_a, "bytes"_a)
      .def("upload", &DeviceArray::Upload)
      .def("download", &DeviceArray::Download)
      .def("poison", &DeviceArray::Poison);
  py::class_<Program>(module, "Program")
      .def("enqueue", &Program::Enqueue, "arrays"_a, "times"_a = 1, WithoutGil());
  py::class_<ProgramSource>(module, "ProgramSource")
      .def_readonly("text", &ProgramSource::text)
      .def_readonly("entry", &ProgramSource::entry)
      .def_property_readonly("binary_edits", [](const ProgramSource& source) {
        std::vector<std::pair<std::string, std::string>> edits;
        for (const auto& [from, to] : source.binary_edits) edits.emplace_back(from, to);
        return edits;
      });
  py::class_<Recording, std::shared_ptr<Recording>>(module, "Recording")
      .def(py::init())
      .def("input", AddInput, "dtype"_a, "shape"_a);

  py::class_<Lazy> lazy(module, "Lazy");
  lazy.def_property_readonly("shape", [](const Lazy& x) { return x.value.shape(); })
      .def("cast", Method(+[](const Value& x, const std::string& dtype) {
             return Cast(x, ParseDType(dtype));
           }))
      .def("transpose", Method(+[](const Value& x) { return SwapAxes(x, -1, -2); }))
      .def("exp", Method(ir::Exp))
      .def("sum", Method(ir::Sum), "axes"_a, "keep_dims"_a = false)
      .def("max", Method(ir::Max), "axes"_a, "keep_dims"_a = false)
      .def("scale", Method(+[](const Value& x, double factor) { return x * factor; }))
      .def("__matmul__", BinaryMethod(ir::MatMul))
      .def("__add__", BinaryMethod(+[](const Value& x, const Value& y) { return x + y; }))
      .def("__sub__", BinaryMethod(+[](const Value& x, const Value& y) { return x - y; }))
      .def("__mul__", BinaryMethod(+[](const Value& x, const Value& y) { return x * y; }))
      .def("__truediv__", BinaryMethod(+[](const Value& x, const Value& y) { return x / y; }))
      .def("tilings", Tilings, "index"_a, "allow_tf32"_a, WithoutGil())
      .def("sources", Sources, "target"_a, "allow_tf32"_a, "others"_a = std::vector<Lazy>(),
           "tiling"_a = "", WithoutGil())
      .def("compile", Compile, "index"_a, "allow_tf32"_a, "tiling"_a = "",
           "others"_a = std::vector<Lazy>(), WithoutGil());
  BindConvolutions(module, lazy);
  module.def(
      "set_tuning_table",
      [](int index, compiler::TuningTable table) {
        executor::SetTuningTable(DeviceAt(index), std::move(table));
      },
      "index"_a, "table"_a);
}

}  // namespace
}  // namespace tf_opencl::python
