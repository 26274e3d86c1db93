#include "cc/executor/interrupts.h"

#include <signal.h>

#include <atomic>

#include "cc/base/error.h"

namespace tf_opencl::executor {
namespace {

std::atomic<int> interrupts = 0;
void (*next_handler)(int) = nullptr;

void Note(int signal) {
  ++interrupts;
  next_handler(signal);
}

}  // namespace

void NoteInterrupts() {
  struct sigaction action;
  sigaction(SIGINT, nullptr, &action);
  if (next_handler || action.sa_flags & SA_SIGINFO || action.sa_handler == SIG_DFL ||
      action.sa_handler == SIG_IGN) {
    return;
  }
  next_handler = action.sa_handler;
  action.sa_handler = Note;
  sigaction(SIGINT, &action, nullptr);
}

InterruptWatch::InterruptWatch() : before_(interrupts) {}

void InterruptWatch::Check() {
  if (interrupts == before_) return;
  const auto now = std::chrono::steady_clock::now();
  if (!noticed_) noticed_ = now;
  if (now - *noticed_ > std::chrono::seconds(1)) Fail(Code::kCancelled, "Ctrl-C has ended a loop");
}

}  // namespace tf_opencl::executor
