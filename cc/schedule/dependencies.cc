#include "cc/schedule/dependencies.h"

#include <algorithm>

namespace tf_opencl::compiler {

int Dependencies::Add() {
  vertices_.emplace_back();
  return static_cast<int>(vertices_.size()) - 1;
}

void Dependencies::Connect(int earlier, int later) {
  std::vector<int>& direct = vertices_[later].predecessors;
  if (earlier == later || std::count(direct.begin(), direct.end(), earlier)) return;
  direct.push_back(earlier);
  vertices_[earlier].successors.push_back(later);

  std::vector<uint64_t> gained = vertices_[earlier].ancestors;
  gained.resize(std::max<size_t>(gained.size(), earlier / 64 + 1));
  gained[earlier / 64] |= uint64_t{1} << earlier % 64;
  for (std::vector<int> pending = {later}; !pending.empty();) {
    const int id = pending.back();
    pending.pop_back();
    if (DependsOn(id, earlier)) continue;
    Vertex& vertex = vertices_[id];
    vertex.ancestors.resize(std::max(vertex.ancestors.size(), gained.size()));
    for (size_t i = 0; i < gained.size(); ++i) vertex.ancestors[i] |= gained[i];
    pending.insert(pending.end(), vertex.successors.begin(), vertex.successors.end());
  }
}

bool Dependencies::DependsOn(int later, int earlier) const {
  const std::vector<uint64_t>& bits = vertices_[later].ancestors;
  return static_cast<size_t>(earlier / 64) < bits.size() &&
         (bits[earlier / 64] >> earlier % 64 & 1);
}

}  // namespace tf_opencl::compiler
