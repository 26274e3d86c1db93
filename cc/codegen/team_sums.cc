#include "cc/codegen/team_sums.h"

#include <algorithm>

#include "cc/codegen/spelling.h"

namespace tf_opencl::compiler {
namespace {

using Names = std::vector<std::string>;

// What a work-item is left with once those of its team and subgroup have pooled their values.
struct Share {
  Names values;
  std::string first;   // The number of the first of them.
  int spare_bits = 0;  // Where the id has one of these, another work-item holds the same.
};

std::string Join(const TeamSums& sums, const std::string& a, const std::string& b) {
  return SpellCombination(sums.reduction, sums.dtype, a, b);
}

// At each step two work-items swap halves, so that n values take about n shuffles in all.
Share Pool(const TeamSums& sums, Share share, int members) {
  ExpressionWriter& writer = sums.writer;
  const Type type = RegisterType(sums.dtype);
  const int step = sums.teams.are_runs ? 1 : sums.teams.across;
  for (int mask = step; mask < step * members; mask *= 2) {
    const bool halves = share.values.size() % 2 == 0;
    const size_t count = share.values.size() / (halves ? 2 : 1);
    const std::string is_upper = writer.Let(kBool, StrCat("id & ", mask));
    for (size_t i = 0; i < count; ++i) {
      std::string kept = share.values[i], sent = kept;
      if (halves) {
        const std::string &lower = share.values[i], &upper = share.values[count + i];
        kept = writer.Let(type, SpellChoice(is_upper, upper, lower, sums.dtype));
        sent = writer.Let(type, SpellChoice(is_upper, lower, upper, sums.dtype));
      }
      const std::string taken = writer.Let(type, sums.kernel.Shuffle(type, sent, StrCat(mask)));
      share.values[i] = writer.Let(type, Join(sums, kept, taken));
    }
    share.values.resize(count);
    if (halves) {
      share.first = writer.Let(kInt, StrCat(share.first, " + (", is_upper, " ? ", count, " : 0)"));
    } else {
      share.spare_bits |= mask;
    }
  }
  return share;
}

// The scratch holds `layers` of `count` values for each team.
void AddLayers(const TeamSums& sums, int layers, int count, int first_number,
               const TeamSums::Deliver& deliver) {
  constexpr int kMostInTurn = 16;
  ExpressionWriter& writer = sums.writer;
  const Type type = RegisterType(sums.dtype);
  const int totals = sums.teams.across * count;
  const auto for_each = [&](int size) {
    writer.Add(Barrier{});
    writer.Open(Loop{{{kInt, "i"}, "id"}, StrCat("i < ", size), "i += GROUP_SIZE"});
  };
  const auto total_of = [&](int terms, int stride) {
    std::string total = writer.Let(type, sums.scratch + "[i]");
    for (int i = 1; i < terms; ++i) {
      const std::string term = writer.Let(type, StrCat(sums.scratch, "[i + ", i * stride, "]"));
      total = writer.Let(type, Join(sums, total, term));
    }
    return total;
  };
  while (layers > kMostInTurn) {
    const int terms = std::min(layers / kMostInTurn, kMostInTurn);
    layers /= terms;
    for_each(layers * totals);
    writer.Add(Assignment{sums.scratch + "[i]", total_of(terms, layers * totals)});
    writer.Close();
  }
  for_each(totals);
  deliver(StrCat("(i / ", count, ")"), StrCat("(", first_number, " + i % ", count, ")"),
          total_of(layers, totals));
  writer.Close();
}

}  // namespace

std::string TeamSums::Team() const {
  return writer.Let(kInt,
                    teams.are_runs ? StrCat("id / ", teams.size) : StrCat("id % ", teams.across));
}

std::string TeamSums::Rank() const {
  return writer.Let(kInt,
                    teams.are_runs ? StrCat("id % ", teams.size) : StrCat("id / ", teams.across));
}

void TeamSums::Write(const Names& values, const Deliver& deliver) const {
  const int subgroup = kernel.UseSubgroups(teams.across * teams.size);
  const int members =
      std::clamp(teams.are_runs ? subgroup : subgroup / teams.across, 1, teams.size);
  const int layers = teams.size / members, all = values.size();
  const int at_once =
      layers == 1 ? all : std::min<int64_t>(all, scratch_size / (layers * teams.across));
  const std::string team = Team(), rank = Rank();

  for (int first = 0; first < all; first += at_once) {
    const int count = std::min(at_once, all - first);
    const Share share = Pool(*this, {Names(&values[first], &values[first] + count), "0"}, members);
    writer.Open(If{StrCat("(id & ", share.spare_bits, ") == 0")});
    for (size_t i = 0; i < share.values.size(); ++i) {
      const std::string number = StrCat("(", share.first, " + ", i, ")");
      if (layers == 1) {
        deliver(team, number, share.values[i]);
      } else {
        writer.Add(Assignment{StrCat(scratch, "[(", rank, " / ", members, " * ", teams.across,
                                     " + ", team, ") * ", count, " + ", number, "]"),
                              share.values[i]});
      }
    }
    writer.Close();
    if (layers > 1) AddLayers(*this, layers, count, first, deliver);
    writer.Add(Barrier{});
  }
}

}  // namespace tf_opencl::compiler
