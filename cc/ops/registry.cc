#include "cc/ops/registry.h"

#include <utility>

namespace tf_opencl::ops {
namespace {

std::map<std::string, OpSpec>& Registry() {
  // Never destroyed: TensorFlow's threads may still run ops while the process exits.
  static auto* registry = new std::map<std::string, OpSpec>;
  return *registry;
}

}  // namespace

bool TypeSet::Contains(DType dtype) const {
  const auto bit = static_cast<unsigned>(dtype);
  return bit < 64 && (bits_ >> bit & 1);
}

std::vector<DType> TypeSet::List() const {
  std::vector<DType> list;
  for (int bit = 0; bit < 64; ++bit) {
    if (bits_ >> bit & 1) list.push_back(static_cast<DType>(bit));
  }
  return list;
}

DType SeenAs(DType dtype) { return kNarrow.Contains(dtype) ? DType::kUint8 : dtype; }

OpSpec& OpSpec::Types(const std::string& attribute, TypeSet set) {
  types[attribute] = set;
  return *this;
}

OpSpec& OpSpec::Where(std::function<bool(const TypeChoice&)> predicate) {
  accept = std::move(predicate);
  return *this;
}

OpSpec& OpSpec::Host(std::initializer_list<const char*> arguments) {
  host_arguments.insert(host_arguments.end(), arguments.begin(), arguments.end());
  return *this;
}

OpSpec& OpSpec::ReadsDevice() {
  reads_device = true;
  return *this;
}

OpSpec& OpSpec::Stateful() {
  stateful = true;
  return *this;
}

OpSpec& OpSpec::InPlace() {
  in_place = true;
  return *this;
}

OpSpec& OpSpec::OnMatrices() {
  on_matrices = true;
  return ReadsDevice();
}

OpSpec& OpSpec::WithoutVariable(Code code) {
  without_variable = code;
  return *this;
}

OpSpec& OpSpec::KeepsResults() {
  keeps_results = true;
  return *this;
}

OpSpec& OpSpec::ShapeOnly() {
  shape_only = true;
  return *this;
}

OpSpec& OpSpec::InClustersOnly() {
  in_clusters_only = true;
  return *this;
}

OpSpec& Register(const std::string& name, OpFunction function) {
  auto [entry, is_new] = Registry().try_emplace(name);
  Ensure(is_new, "the op ", name, " is registered twice");
  entry->second.name = name;
  entry->second.function = std::move(function);
  return entry->second;
}

const OpSpec* FindOp(const std::string& name) {
  const auto entry = Registry().find(name);
  return entry == Registry().end() ? nullptr : &entry->second;
}

const std::map<std::string, OpSpec>& AllOps() { return Registry(); }

}  // namespace tf_opencl::ops
