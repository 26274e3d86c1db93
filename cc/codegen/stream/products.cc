#include "cc/codegen/stream/products.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/spelling.h"
#include "cc/ir/ir.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// Between these, a sum of lifted rows times denormals is finite, and has all its digits.
constexpr double kLeastExtent = 0x1p32 / kLift, kMostExtent = 0x1p127 / kLift;

std::string SpellFloat(double value) {
  return SpellLiteral(ir::Literal(value, ir::DType::kFloat32).node());
}

}  // namespace

TileWriter::TileWriter(StreamFrame& frame, const StreamPass& pass, const std::string& tile)
    : frame_(frame),
      writer_(frame.writer),
      pass_(pass),
      sizes_(pass.sizes()),
      teams_(frame.TeamsOf(pass)),
      begin_(teams_.Rank()),
      end_(frame.kernel.Size(sizes_.k / pass.depth)) {
  FindColumns(tile);
  for (const Node* product : pass.nodes) {
    for (const GuessedGroups& guess : WeightsOf(product).guesses) guesses_.push_back(guess);
  }
  if (sizes_.parts == 1) return;
  const std::string share = frame.kernel.Size(CeilDiv(sizes_.k / pass.depth, sizes_.parts));
  begin_ = StrCat(frame.part, " * ", share, " + ", begin_);
  end_ = writer_.Let(kIndex, StrCat("min((", frame.part, " + 1) * ", share, ", ", end_, ")"));
}

void TileWriter::FindColumns(const std::string& tile) {
  const int run = sizes_.n % pass_.width == 0 ? pass_.width : 1;
  for (int i = 0; i < pass_.width; i += run) {
    const std::string own =
        writer_.Let(kIndex, StrCat("min((idx)(", tile, " * ", pass_.teams.across, " + ",
                                   teams_.Team(), ") * ", pass_.width / run, " + ", i, ", ",
                                   frame_.kernel.Size(sizes_.n / run - 1), ")"));
    for (int j = 0; j < run; ++j)
      columns_.push_back(frame_.space.Variable(own, sizes_.n / run) * run + j);
  }
}

Index TileWriter::StartOf(const std::string& block) {
  return frame_.space.Variable(block, sizes_.k / pass_.depth) * pass_.depth;
}

std::string TileWriter::Weight(const Node* weights, const Index& k, int column) {
  return writer_.Element(weights, (frame_.matrix * sizes_.k + k) * sizes_.n + columns_[column]);
}

std::string TileWriter::Factor(int row, const Index& k, int i, int depth) {
  const Node* product = pass_.nodes[0];
  if (rows_.empty()) {
    return writer_.Element(product->operands[0],
                           (frame_.matrix * sizes_.m + row) * sizes_.k + k + i);
  }
  const int width = std::min(depth, 4);
  const Type type = RegisterType(product->dtype).Vector(width);
  const std::string place = writer_.Spell(frame_.PlaceInRows(pass_, row, k) + (i - i % width));
  const std::string loaded =
      writer_.Let(type, Dereference(type.Pointer(Type::Space::kLocal), rows_, place));
  return width == 1 ? loaded : StrCat(loaded, ".s", i % width);
}

void TileWriter::TakeGroups(bool as_guessed) {
  for (const GuessedGroups& guess : guesses_) {
    const Node* taken = guess.choice->operands[as_guessed ? 1 : 2];
    writer_.Supply(guess.choice, [&writer = writer_, taken](const auto& index, const auto& guard) {
      return writer.Element(taken, index, guard);
    });
  }
}

// Asks for the first weight of each vector, so that all loads are in flight together.
void TileWriter::LoadBlock(const Index& k, const ExpressionWriter::Loader& loader) {
  TakeGroups(/*as_guessed=*/true);
  writer_.DivertLoads(loader);
  const bool along_k = pass_.teams.are_runs;
  for (const Node* product : pass_.nodes) {
    for (int i = 0; i < (along_k ? pass_.width : pass_.depth); ++i)
      Weight(product->operands[1], k + (along_k ? 0 : i), along_k ? i : 0);
  }
  writer_.DivertLoads(nullptr);
}

void TileWriter::LoadEarly() {
  for (const GuessedGroups& guess : guesses_) {
    if (!HasStage(guess.choice)) writer_.Element(guess.choice->operands[0], 0);
  }
  if (pass_.loads_early) LoadAhead(begin_);
}

void TileWriter::LoadAhead(const std::string& block) {
  const std::string own = writer_.Let(kIndex, block);
  writer_.Open(If{StrCat(own, " < ", end_)});
  size_t loads = 0;
  LoadBlock(StartOf(own), [&](const Type& type, const std::string& load) {
    if (loads == ahead_.size()) {
      ahead_.push_back(writer_.NewName());
      writer_.Hoist(Definition{{type, ahead_.back()}, "0", /*is_mutable=*/true});
    }
    writer_.Add(Assignment{ahead_[loads], load});
    return ahead_[loads++];
  });
  writer_.Close();
}

bool TileWriter::IsShared(const Node* node, const Index& k, int depth) {
  for (int column = 0; column < pass_.width; ++column) {
    for (int i = 1; i < depth; ++i) {
      if (Weight(node, k + i, column) != Weight(node, k, column)) return false;
    }
  }
  return true;
}

int TileWriter::SharedFactor(const Node* product, const Index& k, int depth) {
  const Node* weights = product->operands[1];
  // Other products must round each weight, and more rows would need too many registers.
  if (guesses_.empty() || sizes_.m > 1 || depth == 1 || !weights->Is(ir::MapOp::kMul) ||
      weights->dtype != ir::DType::kFloat32) {
    return -1;
  }
  for (int side = 0; side < 2; ++side) {
    if (IsShared(weights->operands[side], k, depth)) return side;
  }
  return -1;
}

void TileWriter::AddProduct(const std::string& sum, const std::string& a, const std::string& b) {
  // Signed overflow is undefined.
  const char* cast = ir::IsInteger(pass_.nodes[0]->dtype) ? "(uint)" : "";
  writer_.Add(Assignment{sum, StrCat(sum, " + ", cast, a, " * ", b)});
}

void TileWriter::SumCodes(const Names& sums, const DenormalCodes& codes, const Index& k,
                          int depth) {
  std::string total = "0", extent = extent_;
  for (int i = 0; i < depth; ++i) {
    const std::string factor = Factor(0, k, i, depth);
    total = writer_.Let(kFloat, StrCat(total, " + ", factor));
    extent = writer_.Let(kFloat, StrCat(extent, " + fabs(", factor, ")"));
    const std::string lifted = writer_.Let(kFloat, StrCat(factor, " * ", SpellFloat(kLift)));
    for (int column = 0; column < pass_.width; ++column)
      AddProduct(sums[column], lifted, Weight(codes.denormals, k + i, column));
  }
  writer_.Add(Assignment{extent_, extent});
  for (int column = 0; column < pass_.width; ++column) {
    writer_.Add(
        Assignment{sums[column], StrCat(sums[column], " * ", Weight(codes.unit, k, column), " - ",
                                        total, " * ", Weight(codes.bias, k, column))});
  }
}

TileWriter::Names TileWriter::SumColumns(const Node* weights, const Index& k, int depth) {
  const std::optional<DenormalCodes> codes = AsDenormalCodes(weights);
  const bool takes_codes =
      codes && IsShared(codes->unit, k, depth) && IsShared(codes->bias, k, depth);
  Names sums(pass_.width);
  for (std::string& sum : sums) sum = frame_.NewVariable(ir::DType::kFloat32, "0");
  if (takes_codes) {
    SumCodes(sums, *codes, k, depth);
  } else {
    AddRows(sums.data(), weights, k, depth);
  }
  return sums;
}

void TileWriter::AddRows(const std::string* sums, const Node* weights, const Index& k, int depth) {
  for (int i = 0; i < depth; ++i) {
    for (int row = 0; row < sizes_.m; ++row) {
      const std::string factor = Factor(row, k, i, depth);
      for (int column = 0; column < pass_.width; ++column)
        AddProduct(sums[row * pass_.width + column], factor, Weight(weights, k + i, column));
    }
  }
}

void TileWriter::AddBlock(const Index& k, int depth) {
  const std::string* sums = sums_.data();
  for (const Node* product : pass_.nodes) {
    const Node* weights = product->operands[1];
    if (const int shared = SharedFactor(product, k, depth); shared < 0) {
      AddRows(sums, weights, k, depth);
    } else {
      const Names unscaled = SumColumns(weights->operands[1 - shared], k, depth);
      for (int column = 0; column < pass_.width; ++column)
        AddProduct(sums[column], unscaled[column], Weight(weights->operands[shared], k, column));
    }
    sums += sizes_.m * pass_.width;
  }
}

void TileWriter::AddBlocks() {
  // Were a lone block in a loop, a compiler would unpack all its weights first, and spill them.
  const bool is_lone = !ahead_.empty() && sizes_.k / pass_.depth <= pass_.teams.size;
  const bool has_next = !ahead_.empty() && !is_lone;
  const std::string block =
      is_lone ? writer_.Let(kIndex, begin_) : frame_.Repeat(begin_, end_, StrCat(pass_.teams.size));
  if (is_lone) writer_.Open(If{StrCat(block, " < ", end_)});
  const std::string next = StrCat(block, " + ", pass_.teams.size);
  const Index k = StartOf(block);
  size_t loads = 0;
  LoadBlock(k, [&](const Type& type, const std::string& load) {
    return writer_.Let(type, ahead_.empty() ? load : ahead_.at(loads++));
  });
  if (has_next && pass_.overlaps) LoadAhead(next);
  AddBlock(k, pass_.depth);
  if (has_next && !pass_.overlaps) LoadAhead(next);
  writer_.Close();
}

void TileWriter::Write(const std::string& rows, const TeamSums::Deliver& deliver) {
  rows_ = rows;
  for (size_t i = 0; i < pass_.nodes.size() * sizes_.m * pass_.width; ++i)
    sums_.push_back(frame_.NewVariable(pass_.nodes[0]->dtype, "0"));
  const std::string team_size = StrCat(pass_.teams.size);

  Names guesses_hold;
  for (const GuessedGroups& guess : guesses_)
    guesses_hold.push_back(writer_.Element(guess.choice->operands[0], 0));
  if (guesses_.empty()) {
    AddBlocks();
  } else {
    const std::string all_hold = writer_.Let(kBool, StrJoin(guesses_hold, " && "));
    extent_ = frame_.NewVariable(ir::DType::kFloat32, "0");
    writer_.Open(If{all_hold});
    AddBlocks();
    writer_.Close();
    // Each k may have a scale of its own. Or the rows were such that lifting them overflowed, or
    // left too few digits.
    TakeGroups(/*as_guessed=*/false);
    writer_.Open(If{StrCat("!", all_hold, " || !(", extent_, " == 0 || (", extent_, " > ",
                           SpellFloat(kLeastExtent), " && ", extent_, " < ",
                           SpellFloat(kMostExtent), "))")});
    for (const std::string& sum : sums_) writer_.Add(Assignment{sum, "0"});
    const Index first = StartOf(frame_.Repeat(begin_, end_, team_size));
    const std::string i = frame_.Repeat("0", StrCat(pass_.depth), "1");
    AddBlock(first + frame_.space.Variable(i, pass_.depth), 1);
    for (int open = 0; open < 3; ++open) writer_.Close();
  }
  if (const int64_t rest = sizes_.k % pass_.depth) {
    const std::string count =
        StrCat("(", frame_.part, " == 0 ? ", frame_.kernel.Size(rest), " : 0)");
    const std::string i = frame_.Repeat(teams_.Rank(), count, team_size);
    AddBlock(frame_.space.Variable(i, rest) + (sizes_.k - rest), 1);
    writer_.Close();
  }

  teams_.Write(sums_, [&](const auto& team, const auto& number, const auto& total) {
    deliver(StrCat(number, " / ", pass_.width),
            StrCat(team, " * ", pass_.width, " + ", number, " % ", pass_.width), total);
  });
}

}  // namespace tf_opencl::compiler
