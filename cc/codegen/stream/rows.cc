#include "cc/codegen/stream/rows.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/spelling.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {

using ir::Node;

void RowWriter::ForEachRun(const Walk& walk, int64_t skipped_rows,
                           const std::function<void(const Run&)>& visit) {
  std::vector<Run>& held = held_[{walk.rows, walk.length, skipped_rows}];
  if (held.empty()) {
    const int size = walk.teams.size;
    const int64_t steps = walk.length / walk.depth;
    const std::string rank = writer_.Let(kInt, StrCat("id % ", size));
    const std::string end = frame_.kernel.Size(steps);
    const Index row = frame_.space.Variable(
        writer_.Let(kIndex,
                    StrCat("min(id / ", size, " + ", skipped_rows, ", ", walk.rows - 1, ")")),
        walk.rows);
    const auto run_at = [&](const std::string& step, const std::string& is_own) {
      const Index column = frame_.space.Variable(step, steps) * walk.depth;
      return Run{row, column, (frame_.matrix * walk.rows + row) * walk.length + column, is_own};
    };
    if (!walk.is_held) {
      visit(run_at(frame_.Repeat(rank, end, StrCat(size)), ""));
      return writer_.Close();
    }
    for (int64_t first = 0; first < steps; first += size) {
      const std::string step = writer_.Let(kIndex, StrCat(rank, " + ", first));
      held.push_back(first + size < steps
                         ? run_at(step, "")
                         : run_at(writer_.Let(kIndex, StrCat("min(", step, ", ", end, " - 1)")),
                                  writer_.Let(kBool, StrCat(step, " < ", end))));
    }
  }
  for (const Run& run : held) visit(run);
}

void RowWriter::LoadEarly(const StreamPass& pass) {
  if (!pass.walk.is_held) return;
  const ir::Nodes sources = SourcesBesideStages(pass.nodes[0]->operands[0]);
  ForEachRun(pass.walk, 0, [&](const Run& run) {
    for (const Node* source : sources) {
      for (int i = 0; i < pass.walk.depth; ++i) writer_.Element(source, run.first + i);
    }
  });
}

void RowWriter::Reduce(const StreamPass& pass, const std::string& results) {
  const Node* node = pass.nodes[0];
  const ir::Reduction reduction = node->As<ir::ReduceNode>()->reduction;
  const Walk& walk = pass.walk;
  for (int64_t skipped = 0; skipped < walk.rows; skipped += walk.teams.across) {
    const std::string total = frame_.NewVariable(
        node->dtype, SpellLiteral(ir::IdentityOf(reduction, node->dtype).node()));
    ForEachRun(walk, skipped, [&](const Run& run) {
      std::string sum = total;
      for (int i = 0; i < walk.depth; ++i) {
        const std::string value = writer_.Element(node->operands[0], run.first + i);
        const std::string before = std::exchange(sum, writer_.NewName());
        writer_.Add(Definition{{RegisterType(node->dtype), sum},
                               SpellCombination(reduction, node->dtype, before, value)});
      }
      writer_.Add(Assignment{
          total, run.is_own.empty() ? sum : SpellChoice(run.is_own, sum, total, node->dtype)});
    });
    frame_.TeamsOf(pass).Write({total}, [&](const auto& team, const auto&, const auto& value) {
      writer_.Add(OnlyIf(StrCat(team, " < ", walk.rows - skipped),
                         Assignment{StrCat(results, "[", team, " + ", skipped, "]"), value}));
    });
  }
}

std::string RowWriter::Stage(const StreamPass& pass) {
  if (pass.rows_at < 0) return "";
  const Node* product = pass.nodes[0];
  const Walk& walk = pass.walk;
  const std::string rows = frame_.Local(product->dtype, pass.rows_at);
  const int width = std::min(walk.depth, 4);
  const Type type = RegisterType(product->dtype).Vector(width);
  for (int64_t skipped = 0; skipped < walk.rows; skipped += walk.teams.across) {
    const std::string has_row = StrCat("id < ", (walk.rows - skipped) * walk.teams.size);
    ForEachRun(walk, skipped, [&](const Run& run) {
      const Index place = frame_.PlaceInRows(pass, run.row, run.column);
      for (int i = 0; i < walk.depth; i += width) {
        std::vector<std::string> values;
        for (int j = i; j < i + width; ++j)
          values.push_back(writer_.Element(product->operands[0], run.first + j));
        const std::string target =
            Dereference(type.Pointer(Type::Space::kLocal), rows, writer_.Spell(place + i));
        writer_.Add(
            OnlyIf(run.is_own.empty() ? has_row : StrCat(has_row, " && ", run.is_own),
                   Assignment{target, StrCat("(", type, ")(", StrJoin(values, ", "), ")")}));
      }
    });
  }
  writer_.Add(Barrier{});
  return rows;
}

}  // namespace tf_opencl::compiler
