// Runs all steps of a loop. A work-group owns some rows of everything that depends on a state, and
// keeps them in local memory, so it never waits for another.

#include <algorithm>

#include "cc/codegen/expression_writer.h"
#include "cc/codegen/kernels.h"
#include "cc/codegen/spelling.h"
#include "cc/ir/graph.h"
#include "cc/schedule/loop/stages.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

class LoopWriter {
 public:
  explicit LoopWriter(KernelWriter& kernel)
      : kernel_(kernel),
        node_(kernel.group().head),
        loop_(*node_->As<ir::LoopNode>()),
        stages_(LoopStages::Of(loop_, kernel.target())),
        writer_(kernel, /*lanes=*/4),
        group_(writer_.space().Variable("group", loop_.rows / loop_.group_rows)) {}

  KernelCode Write() {
    writer_.Add(Definition{{kIndex, "own"}, "item_id()"});
    for (size_t i = 0; i < loop_.next.size(); ++i) LoadState(i);
    for (const std::vector<Stage>& level : stages_.levels) {
      for (const Stage& stage : level) {
        if (stage.holds_weights) LoadWeights(stage);
      }
    }
    writer_.Add(Barrier{});

    const std::string steps = kernel_.Size(loop_.steps);
    writer_.Open(Loop{{{kIndex, "step"}, "0"}, "step < " + steps, "++step", /*unroll=*/1});
    SupplyPlaceholders();
    for (const std::vector<Stage>& level : stages_.levels) {
      for (const Stage& stage : level) WriteStage(stage);
      writer_.Add(Barrier{});
      for (const Stage& stage : level) Publish(stage);
    }
    writer_.Close();

    for (size_t i = 0; i < loop_.next.size(); ++i) StoreState(i, steps);
    // For PoCL 3.1, as `leave_together` in kernels/linalg/group.cl.
    writer_.Add(Barrier{});
    return kernel_.Finish("loop", writer_.Take(),
                          {loop_.rows / loop_.group_rows, stages_.group_size, stages_.local_bytes});
  }

 private:
  static std::string Local(const Node* node, int64_t offset, const std::string& index) {
    const Type pointer = RegisterType(node->dtype).Pointer(Type::Space::kLocal);
    return StrCat("((", pointer, ")(shared + ", offset / 16, "))[", index, "]");
  }

  // An element of the copy of a state that the step of this number reads.
  std::string State(size_t number, const std::string& step, const std::string& index) const {
    const Node* next = loop_.next[number];
    return Local(next, stages_.state_offsets[number],
                 StrCat("(", step, " & 1) * ", stages_.ShareOf(next), " + ", index));
  }

  // Opens a block that each of the items runs once, and returns the name of its number.
  std::string ForEachItem(int64_t items) {
    // Where a work-item's number meets a constant bound, PoCL 3.1 miscompiles some of these blocks.
    const std::string bound = kernel_.Size(items);
    if (items <= stages_.group_size) {
      writer_.Open(If{"own < " + bound});
      return "own";
    }
    writer_.Open(Loop{{{kIndex, "item"}, "own"}, "item < " + bound, "item += GROUP_SIZE"});
    return "item";
  }

  // Where one of the work-group's elements lies in the whole node.
  Index Whole(const Node* node, const std::string& element) {
    const int64_t share = stages_.ShareOf(node);
    return group_ * share + writer_.space().Variable(element, share);
  }

  void LoadState(size_t number) {
    const Node* initial = node_->operands[number];
    const std::string item = ForEachItem(stages_.ShareOf(initial));
    const std::string stored = StrCat(kernel_.Tensor(initial, /*written=*/true), "[",
                                      writer_.Spell(Whole(initial, item)), "]");
    writer_.Add(Assignment{State(number, "0", item), FromStorage(stored, initial->dtype)});
    writer_.Close();
  }

  void StoreState(size_t number, const std::string& steps) {
    const Node* state = node_->operands[number];
    const std::string item = ForEachItem(stages_.ShareOf(state));
    Store(state, Whole(state, item),
          writer_.Let(RegisterType(state->dtype), State(number, steps, item)));
    writer_.Close();
  }

  void Store(const Node* tensor, const Index& index, const std::string& value) {
    const std::string place = writer_.Spell(index);
    writer_.Add(Assignment{StrCat(kernel_.Tensor(tensor, /*written=*/true), "[", place, "]"),
                           ToStorage(value, tensor->dtype)});
  }

  // `element` gives the code for one of the work-group's elements.
  void Supply(const Node* node, std::function<std::string(const std::string&)> element) {
    owned_[node] = element;
    writer_.Supply(node, [this, node, element](const Index& index, const std::string& guard) {
      const std::string place = writer_.Spell(index + group_ * -stages_.ShareOf(node));
      return element(guard.empty() ? place
                                   : writer_.Let(kIndex, StrCat(guard, " ? ", place, " : 0")));
    });
  }

  void SupplyPlaceholders() {
    for (const Node* node : ir::Ancestors(ir::FormulasOf(loop_))) {
      const auto* placeholder = node->As<ir::PlaceholderNode>();
      if (placeholder && !placeholder->is_operand) {
        writer_.DefineOnly(node, writer_.Let(kInt, "(int)step"));
      } else if (placeholder && placeholder->number < static_cast<int>(loop_.next.size())) {
        Supply(node, [this, node, placeholder](const std::string& index) {
          return writer_.Let(RegisterType(node->dtype), State(placeholder->number, "step", index));
        });
      }
    }
  }

  // Lets later stages read what this one has left in local memory.
  void Publish(const Stage& stage) {
    for (const Node* node : stage.members) {
      if (!stages_.offsets.count(node->id)) continue;
      Supply(node, [this, node, parts = stage.parts](const std::string& index) {
        const auto* reduce = node->As<ir::ReduceNode>();
        const Type type = RegisterType(node->dtype);
        std::string total;
        for (int part = 0; part < parts; ++part) {
          const std::string next =
              writer_.Let(type, Local(node, stages_.offsets.at(node->id),
                                      StrCat(index, " + ", part * stages_.ShareOf(node))));
          total = part == 0 ? next
                            : writer_.Let(type, SpellCombination(reduce ? reduce->reduction
                                                                        : ir::Reduction::kSum,
                                                                 node->dtype, total, next));
        }
        return total;
      });
    }
  }

  void WriteStage(const Stage& stage) {
    const Node* lead = stage.members[0];
    const std::string item = ForEachItem(stage.items);
    if (lead->As<ir::ProductNode>()) {
      WriteProduct(stage, item);
    } else if (lead->As<ir::ReduceNode>()) {
      WriteReduction(stage, item);
    } else {
      WriteElements(stage, item);
    }
    writer_.Close();
  }

  void WriteElements(const Stage& stage, const std::string& item) {
    std::vector<std::string> values;
    for (const Node* node : stage.members)
      values.push_back(writer_.Element(node, Whole(node, item)));
    for (size_t i = 0; i < values.size(); ++i) {
      const Node* node = stage.members[i];
      if (const auto held = stages_.offsets.find(node->id); held != stages_.offsets.end())
        writer_.Add(Assignment{Local(node, held->second, item), values[i]});
      for (size_t state = 0; state < loop_.next.size(); ++state) {
        if (loop_.next[state] == node)
          writer_.Add(Assignment{State(state, "~step", item), values[i]});
      }
      for (size_t series = 0; series < loop_.series.size(); ++series) {
        if (loop_.series[series] != node) continue;
        const Index row = writer_.space().Variable("step", loop_.steps) * node->size;
        Store(ir::ResultOf(node_, loop_.next.size() + series), row + Whole(node, item), values[i]);
      }
    }
  }

  std::string NewTotal(const Node* node, ir::Reduction reduction) {
    const std::string name = writer_.NewName();
    writer_.Add(Definition{{RegisterType(node->dtype), name},
                           SpellLiteral(ir::IdentityOf(reduction, node->dtype).node()),
                           /*is_mutable=*/true});
    return name;
  }

  void WriteReduction(const Stage& stage, const std::string& item) {
    const Node* node = stage.members[0];
    const ir::ReduceNode& reduce = *node->As<ir::ReduceNode>();
    IndexSpace& space = writer_.space();
    const int64_t share = stages_.ShareOf(node);
    const Index cell = Whole(node, writer_.Let(kIndex, StrCat(item, " % ", share)));
    const std::string total = NewTotal(node, reduce.reduction);
    // A sequence's length may be among these, so it is an argument.
    writer_.Open(Loop{{{kIndex, "i"}, StrCat(item, " / ", share)},
                      "i < " + kernel_.Size(reduce.length),
                      StrCat("i += ", stage.parts)});
    const Index along = space.Variable("i", reduce.length);
    const Index index = (space.Divide(cell, reduce.inner) * reduce.length + along) * reduce.inner +
                        space.Remainder(cell, reduce.inner);
    writer_.Add(Assignment{total, SpellCombination(reduce.reduction, node->dtype, total,
                                                   writer_.Element(node->operands[0], index))});
    writer_.Close();
    writer_.Add(Assignment{Local(node, stages_.offsets.at(node->id), item), total});
  }

  // An item of a product takes `lanes` columns, over one part of k.
  struct Tile {
    std::string column, part;
  };
  Tile TileOf(const Stage& stage, const std::string& item) {
    const int64_t columns = stage.items / stage.parts;
    return {writer_.Let(kIndex, StrCat(item, " % ", columns)),
            writer_.Let(kIndex, StrCat(item, " / ", columns, " % ", stage.parts))};
  }

  std::string Weight(const Stage& stage, const Tile& tile, const Index& i, int lane) {
    const Node* node = stage.members[0];
    const ir::ProductNode& product = *node->As<ir::ProductNode>();
    IndexSpace& space = writer_.space();
    const Index k = space.Variable(tile.part, stage.parts) * (product.k / stage.parts) + i;
    const Index column = space.Variable(tile.column, product.n / stage.lanes) * stage.lanes;
    return writer_.Element(node->operands[1], k * product.n + column + lane);
  }

  // The writer remembers them for the blocks that follow.
  void LoadWeights(const Stage& stage) {
    const Tile tile = TileOf(stage, "own");
    for (int64_t i = 0; i < stage.members[0]->As<ir::ProductNode>()->k / stage.parts; ++i) {
      for (int lane = 0; lane < stage.lanes; ++lane) Weight(stage, tile, i, lane);
    }
  }

  void WriteProduct(const Stage& stage, const std::string& item) {
    const Node* node = stage.members[0];
    const ir::ProductNode& product = *node->As<ir::ProductNode>();
    const int64_t share = stages_.ShareOf(node), lines = share / product.n;
    const int64_t span = product.k / stage.parts;
    const Tile tile = TileOf(stage, item);
    std::vector<std::string> sums;
    while (static_cast<int64_t>(sums.size()) < lines * stage.lanes)
      sums.push_back(NewTotal(node, ir::Reduction::kSum));

    const auto multiply = [&](const std::string& spelled, const Index& i) {
      for (int64_t line = 0; line < lines; ++line) {
        const std::string factor = owned_.at(node->operands[0])(
            StrCat(line * product.k, " + ", tile.part, " * ", span, " + ", spelled));
        for (int lane = 0; lane < stage.lanes; ++lane) {
          const std::string& sum = sums[line * stage.lanes + lane];
          const std::string weight = Weight(stage, tile, i, lane);
          writer_.Add(Assignment{sum, SpellMultiplyAdd(node->dtype, factor, weight, sum)});
        }
      }
    };
    if (stage.holds_weights) {
      for (int64_t i = 0; i < span; ++i) multiply(StrCat(i), i);
    } else {
      writer_.Open(Loop{{{kIndex, "i"}, "0"}, StrCat("i < ", span), "++i", /*unroll=*/8});
      multiply("i", writer_.space().Variable("i", span));
      writer_.Close();
    }
    for (size_t i = 0; i < sums.size(); ++i) {
      const std::string place =
          StrCat(tile.part, " * ", share, " + ", tile.column, " * ", stage.lanes, " + ",
                 i / stage.lanes * product.n + i % stage.lanes);
      writer_.Add(Assignment{Local(node, stages_.offsets.at(node->id), place), sums[i]});
    }
  }

  std::string SpellMultiplyAdd(ir::DType dtype, const std::string& a, const std::string& b,
                               const std::string& sum) {
    if (ir::IsFloat(dtype)) {
      kernel_.Include("multiply_add", dtype);
      return StrCat("multiply_add_", RegisterType(dtype), "(", a, ", ", b, ", ", sum, ")");
    }
    const std::string term = SpellCombination(ir::Reduction::kProd, dtype, a, b);
    return SpellCombination(ir::Reduction::kSum, dtype, sum, StrCat("(", term, ")"));
  }

  KernelWriter& kernel_;
  const Node* node_;
  const ir::LoopNode& loop_;
  const LoopStages stages_;
  ExpressionWriter writer_;
  const Index group_;
  std::unordered_map<const Node*, std::function<std::string(const std::string&)>> owned_;
};

}  // namespace

KernelCode WriteLoopKernel(KernelWriter& kernel) { return LoopWriter(kernel).Write(); }

}  // namespace tf_opencl::compiler
