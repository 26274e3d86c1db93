#include "cc/runtime/program_cache.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <string_view>
#include <system_error>
#include <thread>
#include <unordered_map>

#include "cc/runtime/context.h"
#include "cc/runtime/program_builder.h"

namespace tf_opencl::runtime {
namespace {

constexpr size_t kMaxPrograms = 2048;

struct Entry {
  explicit Entry(const ProgramSource& source) : source(source) {}

  const ProgramSource source;
  std::mutex building;  // A second thread that wants the program waits for the first.
  std::shared_ptr<Kernel> kernel;
  std::atomic<bool> built{false};
};

// Calls `work`, which must not throw, on up to `count` threads, this one among them.
template <typename Work>
void RunOnThreads(size_t count, const Work& work) {
  std::vector<std::thread> threads;
  try {
    while (threads.size() + 1 < count) threads.emplace_back(work);
  } catch (const std::system_error&) {
    // Those that did start share the work.
  }
  work();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

struct ProgramCache::State {
  explicit State(Context& context) : context(context), builder(context) {}

  std::shared_ptr<Entry> EntryFor(const ProgramSource& source) {
    std::lock_guard lock(mutex);
    if (const auto found = by_text.find(source.text); found != by_text.end()) {
      recent.splice(recent.begin(), recent, found->second);
      return recent.front();
    }
    if (recent.size() == kMaxPrograms) {
      by_text.erase(recent.back()->source.text);
      recent.pop_back();
    }
    recent.push_front(std::make_shared<Entry>(source));
    by_text.emplace(recent.front()->source.text, recent.begin());
    return recent.front();
  }

  void BuildAll(const std::vector<Entry*>& entries) {
    std::atomic<size_t> next{0};
    std::vector<std::exception_ptr> failures(entries.size());
    RunOnThreads(std::min<size_t>(entries.size(), std::thread::hardware_concurrency()), [&] {
      for (size_t i = next++; i < entries.size(); i = next++) {
        try {
          Entry& entry = *entries[i];
          std::lock_guard lock(entry.building);
          if (!entry.built) entry.kernel = builder.Build(entry.source);
          entry.built = true;
        } catch (...) {
          failures[i] = std::current_exception();
          next = entries.size();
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
  std::list<std::shared_ptr<Entry>> recent;  // The most recently used comes first.
  std::unordered_map<std::string_view, decltype(recent)::iterator> by_text;
};

ProgramCache::ProgramCache(Context& context) : state_(std::make_unique<State>(context)) {}
ProgramCache::~ProgramCache() = default;

std::vector<std::shared_ptr<Kernel>> ProgramCache::Build(
    const std::vector<ProgramSource>& sources) {
  state_->context.CheckUsable();
  std::vector<std::shared_ptr<Entry>> entries;
  std::vector<Entry*> missing;
  for (const ProgramSource& source : sources) {
    Entry* entry = entries.emplace_back(state_->EntryFor(source)).get();
    if (!entry->built && std::find(missing.begin(), missing.end(), entry) == missing.end()) {
      missing.push_back(entry);
    }
  }
  // Long sources first, so that no thread is left alone with one at the end.
  std::stable_sort(missing.begin(), missing.end(), [](const Entry* a, const Entry* b) {
    return a->source.text.size() > b->source.text.size();
  });
  if (!missing.empty()) state_->BuildAll(missing);
  std::vector<std::shared_ptr<Kernel>> kernels;
  for (const std::shared_ptr<Entry>& entry : entries) kernels.push_back(entry->kernel);
  return kernels;
}

}  // namespace tf_opencl::runtime
