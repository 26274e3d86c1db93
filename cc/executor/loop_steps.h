// A loop whose body is being recorded once for all of its steps, and what the host knows of each.

#ifndef TF_OPENCL_CC_EXECUTOR_LOOP_STEPS_H_
#define TF_OPENCL_CC_EXECUTOR_LOOP_STEPS_H_

#include <string>
#include <unordered_map>

#include "cc/executor/interrupts.h"
#include "cc/executor/recording.h"
#include "cc/ir/list.h"
#include "cc/ir/loop.h"

namespace tf_opencl::executor {

// Throws unless `holds`: the steps differ in more than a loop node can express.
void ExpectToRoll(bool holds);

// Thrown where only the first so many steps are alike.
struct FewerSteps {
  int64_t count;
};

class LoopSteps {
 public:
  explicit LoopSteps(const Environment& environment) : environment_(environment) {}

  // Counts the steps until the condition is false, and stops at `most`.
  void CountWhile(const ir::Value& condition, int64_t most);
  int64_t count() const { return loop.steps; }
  ir::Value counter() const { return {loop.counter, {}}; }

  bool Varies(const ir::Value& x) const { return !loop.Varying({x.node()}).empty(); }
  // Whether `x` depends on nothing but constants and the counter.
  bool IsKnown(const ir::Value& x) const;

  // These take values that the host can compute for each step. The first gives the bytes of one
  // that is the same in all.
  std::string Read(const ir::Value& x, Keying keying);
  ir::Value Table(const ir::Value& x);
  ir::Dims Integers(const ir::Value& scalar);

  // The value that is, in each step, the next of these.
  ir::Value OneForEach(const ir::Items& items) const;
  ir::Value OneForEach(const ir::Dims& numbers) const;

  void SetNext(int state, const ir::Value& next);

  ir::OpenLoop loop;

 private:
  std::string Evaluate(const ir::Node* node, int32_t step);
  // For how many steps it holds at least.
  int64_t SureSteps(const ir::Node* condition);
  // Puts the bytes of this run in the place of what doesn't vary.
  const ir::Node* WithInputsRead(const ir::Value& x) const;
  const std::string& BytesOfAll(const ir::Value& x);
  ir::Value RowOf(const ir::Value& table) const;

  const Environment& environment_;
  std::unordered_map<const ir::Node*, std::string> bytes_;
  InterruptWatch watch_;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_LOOP_STEPS_H_
