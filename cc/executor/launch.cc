#include "cc/executor/launch.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cc/base/error.h"

namespace tf_opencl::executor {
namespace {

using compiler::Job;
using compiler::kBatchSlabs;

// Fills in the job's params. `place` turns a tensor's buffer into its 64-bit field.
template <typename Place>
void Bind(Job& job, const std::vector<Binding>& bindings, Place place) {
  for (size_t i = 0; i < job.tensors.size(); ++i) {
    const uint64_t field = place(bindings[job.tensors[i].binding].device + job.tensors[i].offset);
    std::memcpy(&job.params[8 * i], &field, sizeof field);
  }
  for (const auto& scalar : job.host_scalars) {
    std::memcpy(&job.params[scalar.position], bindings[scalar.slot].host, scalar.bytes);
  }
}

void Append(const Job& job, uint64_t first_group, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&first_group), sizeof first_group);
  bytes += job.params;
}

}  // namespace

bool Launch::Run::Extend(Job& job, const std::vector<Binding>& bindings) {
  const size_t before = slabs.size();
  Bind(job, bindings, [&](runtime::Buffer buffer) {
    const uint64_t i = std::find(slabs.begin(), slabs.end(), buffer.slab) - slabs.begin();
    if (i == slabs.size()) slabs.push_back(buffer.slab);
    return i << 56 | buffer.offset;
  });
  if (slabs.size() > kBatchSlabs) {
    slabs.resize(before);
    return false;
  }
  groups += job.groups;
  return true;
}

Launch::Launch(std::shared_ptr<runtime::Kernel> kernel, compiler::Program::Launch launch)
    : kernel_(std::move(kernel)),
      group_size_(launch.group_size),
      piece_(launch.piece),
      jobs_(std::move(launch.jobs)),
      uses_table_(launch.uses_table),
      common_slabs_(launch.common_slabs),
      label_(std::move(launch.label)) {}

void Launch::Enqueue(runtime::Device& device, const std::vector<Binding>& bindings,
                     runtime::Buffer table) {
  if (uses_table_) return EnqueueRuns(device, table);
  slabs_.clear();
  for (Job& job : jobs_) {
    Bind(job, bindings, [&](runtime::Buffer buffer) {
      slabs_.push_back(buffer.slab);
      return buffer.offset;
    });
  }
  PoolSlabs();
  // Jobs that need different slabs in the same place can't share a launch.
  uint64_t first_group = 0;
  for (size_t begin = 0, end; begin < jobs_.size(); begin = end) {
    std::fill_n(arguments_.begin(), jobs_[0].tensors.size(), nullptr);
    int64_t groups = 0;
    for (end = begin; end < jobs_.size() && PlaceSlabs(end); ++end) groups += jobs_[end].groups;
    const std::string& params = jobs_.size() == 1 ? jobs_[0].params : Bundle();
    arguments_.emplace_back(params.data(), params.size());
    EnqueuePieces(device, first_group, groups);
    arguments_.pop_back();
    first_group += groups;
  }
}

void Launch::PoolSlabs() {
  const size_t tensors = jobs_[0].tensors.size();
  arguments_.assign(tensors, nullptr);
  for (int pick = 0; pick < common_slabs_; ++pick) {
    const runtime::Slab* common = nullptr;
    ptrdiff_t most = jobs_.size() == 1 ? 1 : 0;
    for (auto it = slabs_.begin(); slabs_.end() - it > most; ++it) {
      const ptrdiff_t count = *it ? std::count(it, slabs_.end(), *it) : 0;
      if (count > most) common = *it;
      most = std::max(most, count);
    }
    for (size_t i = 0; common && i < slabs_.size(); ++i) {
      if (slabs_[i] != common) continue;
      slabs_[i] = nullptr;
      jobs_[i / tensors].params[8 * (i % tensors) + 7] = static_cast<char>(1 << pick);
    }
    arguments_.emplace_back(common);
  }
}

bool Launch::PlaceSlabs(size_t job) {
  const size_t tensors = jobs_[0].tensors.size();
  for (size_t i = 0; i < tensors; ++i) {
    const runtime::Slab *own = slabs_[job * tensors + i], *&place = arguments_[i].slab;
    if (own && place && own != place) return false;
    if (own) place = own;
  }
  return true;
}

const std::string& Launch::Bundle() {
  bundle_.clear();
  uint64_t first_group = 0;
  for (const Job& job : jobs_) {
    Append(job, first_group, bundle_);
    first_group += job.groups;
  }
  return bundle_;
}

void Launch::EnqueuePieces(runtime::Device& device, uint64_t first_group, int64_t groups) {
  arguments_.emplace_back(&first_group, sizeof first_group);
  while (groups > 0) {
    const int64_t count = std::min(groups, piece_);
    device.queue().parallel_for(*kernel_, {count, group_size_, 1.0 * count / piece_}, arguments_,
                                label_);
    first_group += count;
    groups -= count;
  }
  arguments_.pop_back();
}

void Launch::AppendJobs(const std::vector<Binding>& bindings, std::string& table) {
  if (!uses_table_) return;
  jobs_at_ = table.size();
  runs_.assign(1, {});
  uint64_t first_group = 0;
  for (Job& job : jobs_) {
    if (!runs_.back().Extend(job, bindings) &&
        !runs_.emplace_back(Run{first_group}).Extend(job, bindings)) {
      Fail(Code::kResourceExhausted, "the tensors of ", label_, " lie in more than ", kBatchSlabs,
           " blocks of device memory, which is more than a kernel can be passed");
    }
    Append(job, first_group, table);
    first_group += job.groups;
  }
}

void Launch::AppendOwners(std::string& table) {
  if (!uses_table_) return;
  owners_at_ = table.size();
  std::vector<uint16_t> owners;
  for (size_t i = 0; i < jobs_.size(); ++i) owners.insert(owners.end(), jobs_[i].groups, i);
  table.append(reinterpret_cast<const char*>(owners.data()), 2 * owners.size());
}

void Launch::EnqueueRuns(runtime::Device& device, runtime::Buffer table) {
  const uint64_t jobs_at = table.offset + jobs_at_, owners_at = table.offset + owners_at_;
  for (const Run& run : runs_) {
    arguments_.assign(run.slabs.begin(), run.slabs.end());
    // Unlike a repeated buffer, null costs a driver nothing.
    arguments_.resize(kBatchSlabs, nullptr);
    arguments_.emplace_back(table.slab);
    for (const uint64_t* value : {&jobs_at, &owners_at})
      arguments_.emplace_back(value, sizeof *value);
    EnqueuePieces(device, run.first_group, run.groups);
  }
}

}  // namespace tf_opencl::executor
