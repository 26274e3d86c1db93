// Kernels for products of few rows, which are bound by reading the weights.
//
// A work-group takes a narrow tile of the columns through all of k, so nothing is left to add up
// afterwards. Before that it computes its stages and its rows by itself: for so little data that is
// quicker than another launch. StreamLayout has the sizes.
//
// Such a kernel lasts only a few round trips to memory. So it opens with all the loads that wait
// for nothing, the small ones first, since they would otherwise queue behind the weights.

#include <map>
#include <optional>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/kernels.h"
#include "cc/codegen/stream/products.h"
#include "cc/codegen/stream/rows.h"
#include "cc/ir/graph.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

class StreamWriter {
 public:
  explicit StreamWriter(KernelWriter& kernel)
      : kernel_(kernel),
        frame_(kernel),
        layout_(frame_.layout),
        own_(layout_.passes.back()),
        writer_(frame_.writer),
        rows_(frame_) {}

  KernelCode Write() {
    LoadEarly();
    for (size_t i = 0; i + 1 < layout_.passes.size(); ++i) WriteStage(layout_.passes[i]);
    WriteResults();
    const int64_t groups = frame_.sizes.parts * frame_.sizes.batch * layout_.tiles;
    KernelCode code =
        kernel_.Finish("stream", writer_.Take(), {groups, layout_.group_size, layout_.local_bytes});
    code.may_bundle = true;
    if (layout_.has_fixed_sizes) code.sizes_to_fix = kernel_.size_words();
    const Subgroups& subgroups = kernel_.target().subgroups;
    if (subgroups.takes_edits) code.body.binary_edits = subgroups.dialect->stream_edits;
    return code;
  }

 private:
  // One of the stream's results.
  struct Result {
    std::string number;  // Within the tile.
    Index index;
    std::string exists;
  };

  int ResultsInTile() const { return frame_.sizes.m * own_.tile(); }

  // Those that don't exist get the index of one that does.
  Result ResultAt(const std::string& number) {
    const ir::ProductNode& sizes = frame_.sizes;
    const std::string n = kernel_.Size(sizes.n);
    const std::string row = writer_.Let(
        kIndex, StrCat("min((int)", number, " / ", own_.tile(), ", ", sizes.m - 1, ")"));
    const std::string column = writer_.Let(
        kIndex, StrCat(frame_.tile, " * ", own_.tile(), " + ", number, " % ", own_.tile()));
    const std::string within = writer_.Let(kIndex, StrCat("min(", column, ", ", n, " - 1)"));
    return {number,
            (frame_.plane * sizes.m + frame_.space.Variable(row, sizes.m)) * sizes.n +
                frame_.space.Variable(within, sizes.n),
            StrCat(number, " < ", kernel_.Size(ResultsInTile()), " && ", column, " < ", n)};
  }

  // What the work after the products reads beside them, such as a bias or a residual.
  ir::Nodes SourcesOfEpilogue() const {
    const Group& group = kernel_.group();
    ir::Nodes sources = SourcesBesideStages(group.HeadAs<ir::StreamNode>()->formula);
    ir::Ancestors(group.stored, [&](const Node* node) {
      const Node* source = node;
      while (source->As<ir::ViewNode>() && !kernel_.IsForeign(source)) source = source->operands[0];
      if (kernel_.IsForeign(source) && node->size == group.head->size) sources.push_back(node);
      return node->As<ir::MapNode>() && !kernel_.IsForeign(node);
    });
    return sources;
  }

  void LoadEarly() {
    for (const StreamPass& pass : layout_.passes) rows_.LoadEarly(pass);
    if (ResultsInTile() <= layout_.group_size) {
      only_result_ = ResultAt("id");
      for (const Node* source : SourcesOfEpilogue()) writer_.Element(source, only_result_->index);
    }
    for (const StreamPass& pass : layout_.passes) {
      const bool is_own = &pass == &own_;
      if (!is_own && (pass.nodes[0]->As<ir::ReduceNode>() || pass.sizes().n > pass.tile()))
        continue;
      only_tiles_.try_emplace(&pass, frame_, pass, is_own ? frame_.tile : "0")
          .first->second.LoadEarly();
    }
  }

  void WriteStage(const StreamPass& pass) {
    const Node* node = pass.nodes[0];
    const std::string results = frame_.Local(node->dtype, pass.results_at);
    if (node->As<ir::ReduceNode>()) {
      rows_.Reduce(pass, results);
    } else {
      WriteEarlierProduct(pass, results);
    }
    const Index start = frame_.matrix * -(node->size / frame_.sizes.batch);
    writer_.Supply(node, [=](const Index& index, const std::string& guard) {
      const std::string element = StrCat(results, "[", writer_.Spell(index + start), "]");
      return writer_.Let(RegisterType(node->dtype),
                         guard.empty() ? element : StrCat(guard, " ? ", element, " : 0"));
    });
  }

  void WriteEarlierProduct(const StreamPass& pass, const std::string& results) {
    const std::string rows = rows_.Stage(pass), n = kernel_.Size(pass.sizes().n);
    const auto write = [&](TileWriter& writer, const std::string& tile) {
      writer.Write(rows, [&](const auto& line, const auto& column, const auto& total) {
        const std::string at = writer_.Let(kIndex, StrCat(tile, " * ", pass.tile(), " + ", column));
        writer_.Add(
            OnlyIf(StrCat(at, " < ", n),
                   Assignment{StrCat(results, "[", line, " * ", n, " + ", at, "]"), total}));
      });
    };
    if (only_tiles_.count(&pass)) return write(only_tiles_.at(&pass), "0");
    const std::string tile =
        frame_.Repeat("0", kernel_.Size(CeilDiv(pass.sizes().n, pass.tile())), "1");
    TileWriter writer(frame_, pass, tile);
    write(writer, tile);
    writer_.Close();
  }

  // The stream's own products, and what follows them.
  void WriteResults() {
    const ir::DType dtype = own_.nodes[0]->dtype;
    const std::string totals = frame_.Local(dtype, own_.results_at);
    only_tiles_.at(&own_).Write(
        rows_.Stage(own_), [&](const auto& line, const auto& column, const auto& total) {
          writer_.Add(
              Assignment{StrCat(totals, "[", line, " * ", own_.tile(), " + ", column, "]"), total});
        });

    const int count = ResultsInTile();
    const Result result =
        only_result_ ? *only_result_ : ResultAt(frame_.Repeat("id", StrCat(count), "GROUP_SIZE"));
    writer_.Open(If{result.exists});
    for (size_t j = 0; j < own_.nodes.size(); ++j) {
      const std::string total = StrCat(totals, "[", result.number, " + ", j * count, "]");
      writer_.DefineOnly(own_.nodes[j], writer_.Let(RegisterType(dtype), total));
    }
    const Group& group = kernel_.group();
    writer_.DefineOnly(group.head,
                       writer_.Element(group.HeadAs<ir::StreamNode>()->formula, result.index));
    writer_.Store(group.stored, result.index, 1);
    writer_.Close();
    if (!only_result_) writer_.Close();
  }

  KernelWriter& kernel_;
  StreamFrame frame_;
  const StreamLayout& layout_;
  const StreamPass& own_;
  ExpressionWriter& writer_;
  RowWriter rows_;
  // Of the passes of which a work-group takes just one tile.
  std::map<const StreamPass*, TileWriter> only_tiles_;
  std::optional<Result> only_result_;  // If no work-item has more.
};

}  // namespace

KernelCode WriteStreamKernel(KernelWriter& kernel) { return StreamWriter(kernel).Write(); }

}  // namespace tf_opencl::compiler
