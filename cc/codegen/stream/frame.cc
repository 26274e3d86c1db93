#include "cc/codegen/stream/frame.h"

#include "cc/base/strings.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {
namespace {

// The most neighbours that one load can bring: 16 bytes of 4 bits each.
constexpr int kLanes = 32;

}  // namespace

StreamFrame::StreamFrame(KernelWriter& kernel)
    : kernel(kernel),
      layout(LayOut(*kernel.group().HeadAs<ir::StreamNode>(), kernel.target())),
      sizes(layout.passes.back().sizes()),
      writer(kernel, kLanes),
      space(writer.space()) {
  const auto named = [&](const std::string& name, const Index& value, int64_t count) {
    writer.Add(Definition{{kIndex, name}, writer.Spell(value)});
    return space.Variable(name, count);
  };
  if (layout.has_fixed_sizes && !HasSiblings(*kernel.group().HeadAs<ir::StreamNode>()))
    kernel.FixSizes();
  writer.LoadWords();
  writer.Add(Definition{{kInt, "id"}, "item_id()"});
  const int64_t planes = sizes.parts * sizes.batch;
  const Index group = space.Variable("group", planes * layout.tiles);
  plane = named("plane", space.Divide(group, layout.tiles), planes);
  matrix = named("matrix", space.Remainder(plane, sizes.batch), sizes.batch);
  part = writer.Spell(space.Divide(plane, sizes.batch));
  // Even for a single tile, so that streams of any width can share a launch.
  tile = planes == 1 ? "group" : writer.Spell(space.Remainder(group, layout.tiles));
}

std::string StreamFrame::Repeat(const std::string& begin, const std::string& end,
                                const std::string& step) {
  const std::string name = writer.NewName();
  writer.Open(Loop{
      {{kIndex, name}, begin}, StrCat(name, " < ", end), StrCat(name, " += ", step), /*unroll=*/1});
  return name;
}

std::string StreamFrame::NewVariable(ir::DType dtype, const std::string& initial) {
  const std::string name = writer.NewName();
  writer.Add(Definition{{RegisterType(dtype), name}, initial, /*is_mutable=*/true});
  return name;
}

std::string StreamFrame::Local(ir::DType dtype, int64_t at) {
  const Type pointer = RegisterType(dtype).Pointer(Type::Space::kLocal);
  return writer.Let(pointer, StrCat("(", pointer, ")(shared + ", kernel.Word(at / 4), ")"));
}

TeamSums StreamFrame::TeamsOf(const StreamPass& pass) {
  const ir::Node* node = pass.nodes[0];
  const auto* reduce = node->As<ir::ReduceNode>();
  return {kernel,
          writer,
          reduce ? pass.walk.teams : pass.teams,
          reduce ? reduce->reduction : ir::Reduction::kSum,
          node->dtype,
          Local(node->dtype, layout.scratch_at),
          layout.scratch_size};
}

Index StreamFrame::PlaceInRows(const StreamPass& pass, const Index& row, const Index& k) {
  return row * pass.row_pitch + k + (pass.gap() ? space.Divide(k, pass.depth) * pass.gap() : 0);
}

}  // namespace tf_opencl::compiler
