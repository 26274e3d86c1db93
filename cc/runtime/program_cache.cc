#include "cc/runtime/program_cache.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "cc/base/lru_cache.h"
#include "cc/runtime/context.h"
#include "cc/runtime/program_builder.h"
#include "cc/runtime/progress.h"
#include "cc/runtime/threads.h"

namespace tf_opencl::runtime {
namespace {

constexpr size_t kMaxPrograms = 2048;
// Starting a helper takes as long as building about this many programs.
constexpr int kBuildsForEachStart = 4;

struct Entry {
  std::mutex building;  // A second thread that wants the program waits for the first.
  std::shared_ptr<Kernel> kernel;
  std::atomic<bool> built{false};
};

struct Job {
  const ProgramSource* source;
  Entry* entry;
};

}  // namespace

struct ProgramCache::State {
  explicit State(Context& context) : context(context), builder(context) {}

  std::shared_ptr<Entry> EntryFor(const ProgramSource& source) {
    std::lock_guard lock(mutex);
    if (const std::shared_ptr<Entry>* found = by_text.Find(source.text)) return *found;
    auto entry = std::make_shared<Entry>();
    by_text.Insert(source.text, entry);
    return entry;
  }

  // `misses` counts the programs of a batch that the disk cache lacked.
  std::shared_ptr<Kernel> Obtain(const ProgramSource& source, int batch_size,
                                 std::atomic<int>& misses) {
    const ProgramBuilder::Prepared program = builder.Prepare(source);
    if (std::shared_ptr<Kernel> kernel = builder.Load(program)) return kernel;
    if (batch_size == 1) return builder.Build(program);
    if (const int count = ++misses; count > 1 && batch_size > kBuildsForEachStart) {
      context.handle();  // Where a card admits one process only, it must be this one.
      context.helpers().Start(std::min(count, batch_size / kBuildsForEachStart + 1));
    }
    return builder.BuildWithHelper(program);
  }

  void BuildAll(const std::vector<Job>& jobs) {
    std::atomic<int> misses{0};
    std::atomic<size_t> next{0};
    std::vector<std::exception_ptr> failures(jobs.size());
    Progress progress("building kernels", jobs.size());
    // While some threads load what helpers have built, others keep the helpers busy.
    const size_t threads =
        std::max<size_t>(std::thread::hardware_concurrency(), 2 * context.helpers().limit());
    RunOnThreads(std::min(jobs.size(), threads), [&] {
      for (size_t i = next++; i < jobs.size(); i = next++) {
        try {
          Entry& entry = *jobs[i].entry;
          std::lock_guard lock(entry.building);
          if (!entry.built) entry.kernel = Obtain(*jobs[i].source, jobs.size(), misses);
          entry.built = true;
          progress.Advance();
        } catch (...) {
          failures[i] = std::current_exception();
          next = jobs.size();
        }
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
  }

  Context& context;
  ProgramBuilder builder;
  std::mutex mutex;
  LruCache<std::shared_ptr<Entry>> by_text{kMaxPrograms};
};

ProgramCache::ProgramCache(Context& context) : state_(std::make_unique<State>(context)) {}
ProgramCache::~ProgramCache() = default;

bool ProgramCache::ExpectMany(const std::string& work) {
  Context& context = state_->context;
  context.CheckUsable();
  if (!state_->builder.NoteIfNew(work) && context.totals().programs_compiled == 0) return false;
  context.handle();  // Where a card admits one process only, it must be this one.
  context.helpers().Start(context.helpers().limit());
  return true;
}

void ProgramCache::DismissHelpers() { state_->context.helpers().Dismiss(); }

std::vector<std::shared_ptr<Kernel>> ProgramCache::Build(
    const std::vector<ProgramSource>& sources) {
  state_->context.CheckUsable();
  std::vector<std::shared_ptr<Entry>> entries;
  std::vector<Job> missing;
  std::unordered_set<const Entry*> seen;
  for (const ProgramSource& source : sources) {
    Entry* entry = entries.emplace_back(state_->EntryFor(source)).get();
    if (!entry->built && seen.insert(entry).second) missing.push_back({&source, entry});
  }
  // Long sources first, so that no thread is left alone with one at the end.
  std::stable_sort(missing.begin(), missing.end(), [](const Job& a, const Job& b) {
    return a.source->text.size() > b.source->text.size();
  });
  if (!missing.empty()) state_->BuildAll(missing);
  std::vector<std::shared_ptr<Kernel>> kernels;
  for (const std::shared_ptr<Entry>& entry : entries) kernels.push_back(entry->kernel);
  return kernels;
}

}  // namespace tf_opencl::runtime
