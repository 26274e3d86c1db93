// A growing acyclic graph that tells at once whether one vertex depends on another.

#ifndef TF_OPENCL_CC_SCHEDULE_DEPENDENCIES_H_
#define TF_OPENCL_CC_SCHEDULE_DEPENDENCIES_H_

#include <cstdint>
#include <vector>

namespace tf_opencl::compiler {

class Dependencies {
 public:
  // Returns the new vertex.
  int Add();
  // `earlier` must not depend on `later`. An edge from a vertex to itself is ignored.
  void Connect(int earlier, int later);
  bool DependsOn(int later, int earlier) const;
  const std::vector<int>& Direct(int later) const { return vertices_[later].predecessors; }

 private:
  struct Vertex {
    std::vector<int> predecessors;
    std::vector<int> successors;
    std::vector<uint64_t> ancestors;  // One bit for each.
  };

  std::vector<Vertex> vertices_;
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_DEPENDENCIES_H_
