// Kernels for products of few rows, which are bound by reading the weights.
//
// A work-group takes a narrow tile of the columns through all of k, so nothing is left to add up
// afterwards. Before that it computes its stages and its rows by itself: for so little data that is
// quicker than another launch. StreamLayout has the sizes.

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/expression_writer.h"
#include "cc/codegen/kernels.h"
#include "cc/codegen/spelling.h"
#include "cc/codegen/team_sums.h"
#include "cc/schedule/stream/formula.h"
#include "cc/schedule/stream/layout.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;
using Names = std::vector<std::string>;

// The most neighbours that one load can bring: 16 bytes of 4 bits each.
constexpr int kLanes = 32;

const ir::ProductNode& SizesOf(const StreamPass& pass) {
  return *pass.nodes[0]->As<ir::ProductNode>();
}

class StreamWriter {
 public:
  explicit StreamWriter(KernelWriter& kernel)
      : kernel_(kernel),
        stream_(*kernel.group().HeadAs<ir::StreamNode>()),
        layout_(LayOut(stream_, kernel.target())),
        sizes_(SizesOf(layout_.passes.back())),
        writer_(kernel, kLanes),
        space_(writer_.space()) {}

  KernelCode Write() {
    writer_.LoadWords();
    writer_.Add(Definition{{kInt, "id"}, "item_id()"});
    const int64_t planes = sizes_.parts * sizes_.batch, groups = planes * layout_.tiles;
    const Index group = space_.Variable("group", groups);
    const Index plane = Named("plane", space_.Divide(group, layout_.tiles), planes);
    matrix_ = Named("matrix", space_.Remainder(plane, sizes_.batch), sizes_.batch);
    part_ = writer_.Spell(space_.Divide(plane, sizes_.batch));

    const std::string tile = writer_.Spell(space_.Remainder(group, layout_.tiles));
    for (size_t i = 0; i + 1 < layout_.passes.size(); ++i) WriteStage(layout_.passes[i]);
    WriteResults(plane, tile);
    KernelCode code =
        kernel_.Finish("stream", writer_.Take(), {groups, layout_.group_size, layout_.local_bytes});
    const Subgroups& subgroups = kernel_.target().subgroups;
    if (subgroups.takes_edit) code.body.binary_edits = {subgroups.dialect->more_registers};
    return code;
  }

 private:
  // The state of a work-item in the loop along k.
  struct Work {
    const StreamPass& pass;
    std::string rows;  // In local memory, or empty.
    std::vector<Index> columns = {};
    Names sums = {};  // For each product, row and column.
  };

  Index Named(const std::string& name, const Index& value, int64_t count) {
    writer_.Add(Definition{{kIndex, name}, writer_.Spell(value)});
    return space_.Variable(name, count);
  }

  // Opens a loop, and returns its counter.
  std::string Repeat(const std::string& begin, const std::string& end, const std::string& step,
                     int unroll = 1) {
    const std::string name = writer_.NewName();
    writer_.Open(Loop{
        {{kIndex, name}, begin}, StrCat(name, " < ", end), StrCat(name, " += ", step), unroll});
    return name;
  }

  std::string NewVariable(ir::DType dtype, const std::string& initial) {
    const std::string name = writer_.NewName();
    writer_.Add(Definition{{RegisterType(dtype), name}, initial, /*is_mutable=*/true});
    return name;
  }

  std::string Local(ir::DType dtype, int64_t at) {
    const Type pointer = RegisterType(dtype).Pointer(Type::Space::kLocal);
    return writer_.Let(pointer, StrCat("(", pointer, ")(shared + ", kernel_.Word(at / 4), ")"));
  }

  TeamSums TeamsOf(const StreamPass& pass) {
    const Node* node = pass.nodes[0];
    const auto* reduce = node->As<ir::ReduceNode>();
    return {kernel_,
            writer_,
            pass.teams,
            reduce ? reduce->reduction : ir::Reduction::kSum,
            node->dtype,
            Local(node->dtype, layout_.scratch_at),
            layout_.scratch_size};
  }

  void WriteStage(const StreamPass& pass) {
    const Node* node = pass.nodes[0];
    const std::string results = Local(node->dtype, pass.results_at);
    if (node->As<ir::ReduceNode>()) {
      for (int first = 0; first < node->size / sizes_.batch; first += pass.teams.across)
        WriteReduction(pass, results, first);
    } else {
      const int64_t n = SizesOf(pass).n;
      const std::string rows = StageRows(pass), size = kernel_.Size(n);
      const std::string tile = Repeat("0", kernel_.Size(CeilDiv(n, pass.tile())), "1");
      WriteProducts(
          {pass, rows}, tile, [&](const auto& line, const auto& column, const auto& total) {
            const std::string at =
                writer_.Let(kIndex, StrCat(tile, " * ", pass.tile(), " + ", column));
            writer_.Add(
                OnlyIf(StrCat(at, " < ", size),
                       Assignment{StrCat(results, "[", line, " * ", size, " + ", at, "]"), total}));
          });
      writer_.Close();
    }
    const Index start = matrix_ * -(node->size / sizes_.batch);
    writer_.Supply(node, [=](const Index& index, const std::string& guard) {
      const std::string element = StrCat(results, "[", writer_.Spell(index + start), "]");
      return writer_.Let(RegisterType(node->dtype),
                         guard.empty() ? element : StrCat(guard, " ? ", element, " : 0"));
    });
  }

  // A team for each result, from `skipped` on.
  void WriteReduction(const StreamPass& pass, const std::string& results, int skipped) {
    const Node* node = pass.nodes[0];
    const ir::ReduceNode& reduce = *node->As<ir::ReduceNode>();
    const TeamSums teams = TeamsOf(pass);
    const int64_t count = reduce.outer / sizes_.batch, steps = reduce.length / pass.depth;
    const std::string own =
        writer_.Let(kIndex, StrCat("min(", teams.Team(), " + ", skipped, ", ", count - 1, ")"));
    const std::string total = NewVariable(
        node->dtype, SpellLiteral(ir::IdentityOf(reduce.reduction, node->dtype).node()));
    const std::string step = Repeat(teams.Rank(), kernel_.Size(steps), StrCat(pass.teams.size));
    const Index first = (matrix_ * count + space_.Variable(own, count)) * reduce.length +
                        space_.Variable(step, steps) * pass.depth;
    for (int i = 0; i < pass.depth; ++i) {
      const std::string value = writer_.Element(node->operands[0], first + i);
      writer_.Add(Assignment{total, SpellCombination(reduce.reduction, node->dtype, total, value)});
    }
    writer_.Close();
    teams.Write({total}, [&](const auto& team, const auto&, const auto& value) {
      writer_.Add(OnlyIf(StrCat(team, " < ", count - skipped),
                         Assignment{StrCat(results, "[", team, " + ", skipped, "]"), value}));
    });
  }

  Index PlaceInRows(const StreamPass& pass, const Index& row, const Index& k) {
    return row * pass.row_pitch + k + (pass.gap() ? space_.Divide(k, pass.depth) * pass.gap() : 0);
  }

  // Computes the rows into local memory, if they need computing. Returns where they are.
  std::string StageRows(const StreamPass& pass) {
    if (pass.rows_at < 0) return "";
    const ir::ProductNode& sizes = SizesOf(pass);
    const std::string rows = Local(pass.nodes[0]->dtype, pass.rows_at);
    const int64_t size = sizes.m * sizes.k;
    int lanes = 1;
    while (lanes < 8 && sizes.k % (2 * lanes) == 0 && lanes * layout_.group_size < size) lanes *= 2;
    const Index first =
        space_.Variable(Repeat("id", kernel_.Size(size / lanes), "GROUP_SIZE"), size / lanes) *
        lanes;
    Names values;
    for (int i = 0; i < lanes; ++i)
      values.push_back(writer_.Element(pass.nodes[0]->operands[0], matrix_ * size + first + i));
    const Index place =
        PlaceInRows(pass, space_.Divide(first, sizes.k), space_.Remainder(first, sizes.k));
    const int width = std::min(lanes, 4);
    const Type type = RegisterType(pass.nodes[0]->dtype).Vector(width);
    for (int i = 0; i < lanes; i += width) {
      writer_.Add(Assignment{
          Dereference(type.Pointer(Type::Space::kLocal), rows, writer_.Spell(place + i)),
          StrCat("(", type, ")(", StrJoin(Names(&values[i], &values[i] + width), ", "), ")")});
    }
    writer_.Close();
    writer_.Add(Barrier{});
    return rows;
  }

  // Element `i` of a row's block of `depth`, which starts at `k`.
  std::string Factor(const Work& work, int row, const Index& k, int i, int depth) {
    const Node* product = work.pass.nodes[0];
    const ir::ProductNode& sizes = SizesOf(work.pass);
    if (work.rows.empty())
      return writer_.Element(product->operands[0], (matrix_ * sizes.m + row) * sizes.k + k + i);
    const int width = std::min(depth, 4);
    const Type type = RegisterType(product->dtype).Vector(width);
    const std::string place = writer_.Spell(PlaceInRows(work.pass, row, k) + (i - i % width));
    const std::string loaded =
        writer_.Let(type, Dereference(type.Pointer(Type::Space::kLocal), work.rows, place));
    return width == 1 ? loaded : StrCat(loaded, ".s", i % width);
  }

  void AddBlock(const Work& work, const Index& k, int depth) {
    const StreamPass& pass = work.pass;
    const ir::ProductNode& sizes = SizesOf(pass);
    const auto weight = [&](const Node* product, int i, int column) {
      return writer_.Element(product->operands[1],
                             (matrix_ * sizes.k + k + i) * sizes.n + work.columns[column]);
    };
    // The first weight of each vector, so that all loads are in flight together.
    for (const Node* product : pass.nodes) {
      for (int i = 0; i < (pass.teams.are_runs ? pass.width : depth); ++i)
        pass.teams.are_runs ? weight(product, 0, i) : weight(product, i, 0);
    }
    // Signed overflow is undefined.
    const char* cast = ir::IsInteger(pass.nodes[0]->dtype) ? "(uint)" : "";
    for (int i = 0; i < depth; ++i) {
      auto sum = work.sums.begin();
      for (const Node* product : pass.nodes) {
        for (int row = 0; row < sizes.m; ++row) {
          const std::string factor = Factor(work, row, k, i, depth);
          for (int column = 0; column < pass.width; ++column, ++sum) {
            writer_.Add(Assignment{
                *sum, StrCat(*sum, " + ", cast, factor, " * ", weight(product, i, column))});
          }
        }
      }
    }
  }

  // Which group's scale a quantised weight has is known only at run time. A block assumes that it
  // lies within one group, and so loads its scales once. If it doesn't, `misses` gets a bit.
  void AssumeOneGroup(const Index& k, int depth, const ir::Nodes& selectors,
                      const std::string& misses) {
    for (const Node* selector : selectors) {
      const std::string first = writer_.Element(selector, k);
      for (int i = 1; i < depth; ++i) {
        const std::string own = writer_.Element(selector, k + i);
        writer_.Add(
            Assignment{misses, StrCat(misses, " | (as_uint(", first, ") ^ as_uint(", own, "))")});
        writer_.Define(selector, k + i, first);
      }
    }
  }

  // Spare work-items take the last columns again.
  std::vector<Index> ColumnsOf(const StreamPass& pass, const std::string& tile,
                               const std::string& team) {
    const int64_t n = SizesOf(pass).n;
    const int run = n % pass.width == 0 ? pass.width : 1;
    std::vector<Index> columns;
    for (int i = 0; i < pass.width; i += run) {
      const std::string own = writer_.Let(
          kIndex, StrCat("min((idx)(", tile, " * ", pass.teams.across, " + ", team, ") * ",
                         pass.width / run, " + ", i, ", ", kernel_.Size(n / run - 1), ")"));
      for (int j = 0; j < run; ++j) columns.push_back(space_.Variable(own, n / run) * run + j);
    }
    return columns;
  }

  // Delivers each total with its line, which counts the rows of all products, and its column in
  // the tile.
  void WriteProducts(Work work, const std::string& tile, const TeamSums::Deliver& deliver) {
    const StreamPass& pass = work.pass;
    const ir::ProductNode& sizes = SizesOf(pass);
    const TeamSums teams = TeamsOf(pass);
    const std::string rank = teams.Rank(), team_size = StrCat(pass.teams.size);
    work.columns = ColumnsOf(pass, tile, teams.Team());
    ir::Nodes selectors;
    for (const Node* product : pass.nodes) {
      for (const Node* selector : WeightsOf(product).selectors) selectors.push_back(selector);
      for (int i = 0; i < sizes.m * pass.width; ++i)
        work.sums.push_back(NewVariable(product->dtype, "0"));
    }

    const int64_t blocks = sizes.k / pass.depth;
    std::string begin = rank, end = kernel_.Size(blocks);
    if (sizes.parts > 1) {
      const std::string share = kernel_.Size(CeilDiv(blocks, sizes.parts));
      begin = StrCat(part_, " * ", share, " + ", rank);
      end = writer_.Let(kIndex, StrCat("min((", part_, " + 1) * ", share, ", ", end, ")"));
    }
    const std::string misses = NewVariable(ir::DType::kUint32, "0");
    const Index k = space_.Variable(Repeat(begin, end, team_size), blocks) * pass.depth;
    AssumeOneGroup(k, pass.depth, selectors, misses);
    AddBlock(work, k, pass.depth);
    writer_.Close();
    if (!selectors.empty()) {
      // The work-item starts again, and takes one k at a time.
      writer_.Open(If{misses});
      for (const std::string& sum : work.sums) writer_.Add(Assignment{sum, "0"});
      const Index first = space_.Variable(Repeat(begin, end, team_size), blocks) * pass.depth;
      AddBlock(work, first + space_.Variable(Repeat("0", StrCat(pass.depth), "1"), pass.depth), 1);
      for (int open = 0; open < 3; ++open) writer_.Close();
    }
    if (const int64_t rest = sizes.k % pass.depth) {
      const std::string count = StrCat("(", part_, " == 0 ? ", kernel_.Size(rest), " : 0)");
      AddBlock(work, space_.Variable(Repeat(rank, count, team_size), rest) + (sizes.k - rest), 1);
      writer_.Close();
    }

    teams.Write(work.sums, [&](const auto& team, const auto& number, const auto& total) {
      deliver(StrCat(number, " / ", pass.width),
              StrCat(team, " * ", pass.width, " + ", number, " % ", pass.width), total);
    });
  }

  // The stream's own products, and what follows them.
  void WriteResults(const Index& plane, const std::string& tile) {
    const StreamPass& pass = layout_.passes.back();
    const ir::DType dtype = pass.nodes[0]->dtype;
    const std::string totals = Local(dtype, pass.results_at);
    WriteProducts({pass, StageRows(pass)}, tile,
                  [&](const auto& line, const auto& column, const auto& total) {
                    writer_.Add(Assignment{
                        StrCat(totals, "[", line, " * ", pass.tile(), " + ", column, "]"), total});
                  });

    const int count = sizes_.m * pass.tile();
    const std::string i = Repeat("id", StrCat(count), "GROUP_SIZE");
    const std::string row = writer_.Let(kIndex, StrCat(i, " / ", pass.tile()));
    const std::string column =
        writer_.Let(kIndex, StrCat(tile, " * ", pass.tile(), " + ", i, " % ", pass.tile()));
    writer_.Open(If{StrCat(column, " < ", kernel_.Size(sizes_.n))});
    const Index index = (plane * sizes_.m + space_.Variable(row, sizes_.m)) * sizes_.n +
                        space_.Variable(column, sizes_.n);
    for (size_t j = 0; j < pass.nodes.size(); ++j) {
      writer_.DefineOnly(pass.nodes[j], writer_.Let(RegisterType(dtype),
                                                    StrCat(totals, "[", i, " + ", j * count, "]")));
    }
    const Group& group = kernel_.group();
    writer_.DefineOnly(group.head, writer_.Element(stream_.formula, index));
    writer_.Store(group.stored, index, 1);
    writer_.Close();
    writer_.Close();
  }

  KernelWriter& kernel_;
  const ir::StreamNode& stream_;
  const StreamLayout layout_;
  const ir::ProductNode& sizes_;
  ExpressionWriter writer_;
  IndexSpace& space_;
  Index matrix_;      // Of the batch.
  std::string part_;  // Of k.
};

}  // namespace

KernelCode WriteStreamKernel(KernelWriter& kernel) { return StreamWriter(kernel).Write(); }

}  // namespace tf_opencl::compiler
