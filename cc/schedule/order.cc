#include "cc/schedule/order.h"

#include <algorithm>
#include <unordered_map>

#include "cc/base/error.h"

namespace tf_opencl::compiler {
namespace {

// Tensors below this size are cheaper to keep than a launch is to make.
constexpr int64_t kSmallBytes = 1 << 20;
// A kernel isn't run ahead of its time if that takes more memory than this.
constexpr int64_t kMaxEarlyBytes = 16 << 20;

// A list scheduler. The kernel with the longest chain behind it goes first, so side branches such
// as updates pile up and leave together; but one that frees much memory doesn't wait.
class Scheduler {
 public:
  Scheduler(const std::vector<Group>& groups, const Footprints& kernels)
      : groups_(groups), kernels_(kernels), tasks_(groups.size()) {
    for (size_t id = 0; id < groups.size(); ++id) {
      tasks_[id].waiting_for = static_cast<int>(groups[id].dependencies.size());
      for (int earlier : groups[id].dependencies) tasks_[earlier].successors.push_back(id);
      if (!kernels[id]) continue;
      for (const auto& [home, bytes, written] : kernels[id]->tensors) {
        if (ir::IsGiven(home.node)) continue;
        if (written) {
          tasks_[id].allocates += bytes;
        } else {
          tasks_[id].reads.emplace_back(bytes, &++readers_[home.node]);
        }
      }
    }
    MeasureHeights();
  }

  std::vector<Batch> Run() {
    for (size_t id = 0; id < tasks_.size(); ++id) {
      if (groups_[id].dependencies.empty()) MakeReady(id);
    }
    std::vector<Batch> batches;
    while (!ready_.empty()) {
      batches.push_back(TakeBatch(Choose()));
      for (int id : batches.back()) Complete(id);
    }
    return batches;
  }

 private:
  struct Task {
    std::vector<int> successors;
    int waiting_for = 0;
    int height = 0;
    int64_t allocates = 0;
    // The size of each temporary that it reads, and how many readers that has left.
    std::vector<std::pair<int64_t, int*>> reads;
  };

  void MeasureHeights() {
    std::vector<size_t> left;
    std::vector<int> order;
    for (size_t id = 0; id < tasks_.size(); ++id) {
      left.push_back(tasks_[id].successors.size());
      if (left[id] == 0) order.push_back(id);
    }
    for (size_t i = 0; i < order.size(); ++i) {
      for (int earlier : groups_[order[i]].dependencies) {
        tasks_[earlier].height = std::max(tasks_[earlier].height, tasks_[order[i]].height + 1);
        if (--left[earlier] == 0) order.push_back(earlier);
      }
    }
    Ensure(order.size() == tasks_.size(), "fusion has made a cycle");
  }

  void MakeReady(int id) {
    if (kernels_[id]) {
      ready_.push_back(id);
    } else {
      Complete(id);
    }
  }

  void Complete(int id) {
    for (const auto& [bytes, readers] : tasks_[id].reads) --*readers;
    for (int later : tasks_[id].successors) {
      if (--tasks_[later].waiting_for == 0) MakeReady(later);
    }
  }

  bool FreesMemory(int id) const {
    if (groups_[id].writes_variable && !groups_[id].head) return false;
    int64_t freed = -tasks_[id].allocates;
    for (const auto& [bytes, readers] : tasks_[id].reads) freed += bytes / *readers;
    return freed > kSmallBytes;
  }

  int Choose() const {
    int best = ready_[0];
    for (int id : ready_) {
      if (FreesMemory(id)) return id;
      if (tasks_[id].height > tasks_[best].height) best = id;
    }
    return best;
  }

  Batch TakeBatch(int first) {
    Batch batch = {first};
    const auto joins = [&](int id) {
      if (id == first) return true;
      const bool fits = kernels_[id]->body == kernels_[first]->body &&
                        tasks_[id].allocates <= kMaxEarlyBytes &&
                        batch.size() < kernels_[first]->most_in_batch;
      if (fits) batch.push_back(id);
      return fits;
    };
    ready_.erase(std::remove_if(ready_.begin(), ready_.end(), joins), ready_.end());
    return batch;
  }

  const std::vector<Group>& groups_;
  const Footprints& kernels_;
  std::vector<Task> tasks_;
  std::unordered_map<const ir::Node*, int> readers_;
  std::vector<int> ready_;
};

}  // namespace

std::vector<Batch> Order(const std::vector<Group>& groups, const Footprints& kernels) {
  return Scheduler(groups, kernels).Run();
}

}  // namespace tf_opencl::compiler
