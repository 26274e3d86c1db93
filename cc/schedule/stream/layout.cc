#include "cc/schedule/stream/layout.h"

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {
namespace {

constexpr int kVectorBits = 8 * ir::kVectorAlignment;
// Of one row of the weights, a work-group reads at least a sector of the cache, and gains nothing
// from more than two lines.
constexpr int kLeastRunBits = 256, kMostRunBits = 2048;

int PowerOfTwoWithin(int64_t n) { return NextPowerOfTwo(std::max<int64_t>(n, 1) + 1) / 2; }

bool FillsDevice(int64_t groups, const Target& target) { return 2 * groups >= target.chip.cores; }

// What one work-item may hold at a time.
struct Room {
  Room(const ir::Nodes& products, const Weights& weights, const Target& target) {
    constexpr int kMostInstructions = 9216, kMostWeights = 256;
    const int registers = std::min(target.family->registers, 128) / products.size();
    const int rows = products[0]->As<ir::ProductNode>()->m;
    const bool is_roomy = target.family->registers > 128;
    // Each column may have a scale and a zero point beside its sums.
    columns =
        PowerOfTwoWithin(registers * (is_roomy ? 2 : 1) / 4 / (rows + 2 * weights.has_groups));
    // Bytes take a while to convert, in which a second block can arrive.
    overlaps = weights.bits == 8;
    loaded_bits = 32 * PowerOfTwoWithin(registers / (overlaps ? 8 : 4));
    factors = is_roomy ? 64 : 16;
    block = PowerOfTwoWithin(std::min(kMostWeights, kMostInstructions / (weights.maps + 4 + rows)) /
                             products.size());
  }

  int columns;
  bool overlaps;
  int loaded_bits;  // Of one block.
  int factors;      // Elements of the rows.
  int block;        // Weights in the unrolled code.
};

// `columns` are those of all the work-groups that will run together; 0 for a stage. If they must
// first compute a product, no core should get two of them.
StreamPass ProductPass(const ir::Nodes& products, int64_t columns, bool follows_product,
                       int group_size, const Target& target) {
  const ir::ProductNode& sizes = *products[0]->As<ir::ProductNode>();
  const Weights weights = WeightsOf(products[0]);
  const Room room(products, weights, target);
  const int64_t k = CeilDiv(sizes.k, sizes.parts);
  int most_depth = PowerOfTwoWithin(std::max<int64_t>(room.factors / sizes.m, 2));
  for (const GuessedGroups& guess : weights.guesses) {
    while (guess.size % most_depth != 0) most_depth /= 2;
  }
  // Streams with the same rows get the same tile, so that they can share a launch.
  const int64_t widest = std::max(columns, sizes.n);
  StreamPass pass{products, {1, group_size, weights.along_k}};
  // Unpacking int4 leaves no registers to keep a block waiting in.
  pass.loads_early = weights.bits > 4;
  pass.overlaps = room.overlaps;
  Teams& teams = pass.teams;
  const auto widen = [&] { teams = {teams.across * 2, teams.size / 2, teams.are_runs}; };
  const auto fills_with = [&](int64_t tile) {
    const int64_t groups = CeilDiv(columns, tile) * sizes.batch * sizes.parts;
    return columns == 0 || FillsDevice(groups, target);
  };
  const auto crowds = [&] {
    return follows_product && CeilDiv(columns, pass.tile()) * sizes.batch > target.chip.cores;
  };
  const auto has_room_for = [&](int depth, int width) {
    return width <= room.columns && depth <= most_depth && depth * width <= room.block &&
           depth * width * weights.bits <= room.loaded_bits;
  };

  if (weights.along_k) {
    while (sizes.k % (2 * pass.depth) == 0 && 2 * pass.depth * weights.bits <= kVectorBits &&
           has_room_for(2 * pass.depth, 1)) {
      pass.depth *= 2;
    }
    while (teams.size >= 2 * (k / pass.depth) && teams.size > 1) widen();
    while (2 * pass.width <= 8 && has_room_for(pass.depth, 2 * pass.width) &&
           pass.tile() < widest && fills_with(2 * pass.tile())) {
      pass.width *= 2;
    }
    while (teams.size > 1 && pass.tile() < widest &&
           (crowds() || (teams.size > target.family->lanes && fills_with(2 * pass.tile())))) {
      widen();
    }
    return pass;
  }

  while (sizes.n % (2 * pass.width) == 0 && 2 * pass.width * weights.bits <= kVectorBits &&
         2 * pass.width <= 16 && has_room_for(1, 2 * pass.width)) {
    pass.width *= 2;
  }
  while (teams.size > 1 && pass.tile() < widest &&
         (pass.tile() * weights.bits < kLeastRunBits / (weights.bits == 4 ? 2 : 1) ||
          teams.size >= 2 * k || crowds() ||
          (pass.tile() * weights.bits < kMostRunBits && fills_with(2 * pass.tile())))) {
    widen();
  }
  while (pass.depth < 16 && pass.depth * teams.size < k && 2 * pass.depth <= k &&
         has_room_for(2 * pass.depth, pass.width)) {
    pass.depth *= 2;
  }
  return pass;
}

Walk WalkThrough(int64_t rows, int64_t length, int group_size, const Target& target) {
  const int across = std::min<int64_t>(NextPowerOfTwo(rows), group_size);
  Walk walk{rows, length, {across, group_size / across, /*are_runs=*/true}};
  while (walk.depth < 8 && length % (2 * walk.depth) == 0 && walk.depth * walk.teams.size < length)
    walk.depth *= 2;
  const int64_t each = RoundUp(CeilDiv(length, walk.teams.size), walk.depth);
  walk.is_held = rows <= across && each <= std::min(target.family->registers / 8, 16);
  return walk;
}

StreamLayout LayOutFor(const ir::StreamNode& stream, int group_size, const Target& target) {
  const ir::Nodes products = ProductsOf(stream.formula);
  const ir::ProductNode& sizes = *products[0]->As<ir::ProductNode>();
  StreamLayout layout{group_size, {}, 0, 0, 0, 0};
  int64_t words = 0;
  const auto take = [&](int64_t count) { return std::exchange(words, words + RoundUp(count, 4)); };
  const auto add = [&](StreamPass pass, int64_t results) {
    const ir::Node* node = pass.nodes[0];
    const auto* product = node->As<ir::ProductNode>();
    pass.results_at = take(results);
    if (const auto* reduce = node->As<ir::ReduceNode>()) {
      pass.walk = WalkThrough(results, reduce->length, group_size, target);
    } else if (!IsPlain(node->operands[0])) {
      pass.walk = WalkThrough(product->m, product->k, group_size, target);
      pass.row_pitch = RoundUp(product->k + product->k / pass.depth * pass.gap(), 4);
      pass.rows_at = take(product->m * pass.row_pitch);
    }
    // A sum for each team in each subgroup. Teams within one need none, but that is the writer's
    // business.
    const int64_t sums = pass.nodes.size() * (product ? product->m : 1) * pass.width;
    const int subgroup = target.subgroups.size;
    const int teams = pass.teams.are_runs ? 1 : std::clamp(pass.teams.across, 1, subgroup);
    layout.scratch_size = std::clamp<int64_t>(sums * teams * group_size / subgroup,
                                              std::max<int64_t>(layout.scratch_size, group_size),
                                              std::max(StreamLayout::kMostScratch, group_size));
    layout.passes.push_back(std::move(pass));
  };

  for (const ir::Node* stage : StagesOf(stream.formula)) {
    add(stage->As<ir::ReduceNode>() ? StreamPass{{stage}}
                                    : ProductPass({stage}, 0, false, group_size, target),
        stage->size / sizes.batch);
  }
  const bool follows_product =
      std::any_of(layout.passes.begin(), layout.passes.end(),
                  [](const StreamPass& pass) { return pass.nodes[0]->As<ir::ProductNode>(); });
  const StreamPass last =
      ProductPass(products, stream.columns, follows_product, group_size, target);
  add(last, products.size() * sizes.m * last.tile());
  layout.tiles = CeilDiv(sizes.n, last.tile());
  // Unpacking bytes leaves no time to compute addresses, and such weights seldom change their
  // shape.
  layout.has_fixed_sizes = sizes.batch == 1 && WeightsOf(products[0]).bits <= 8;
  layout.scratch_at = take(layout.scratch_size);
  // Coarsely, since the size is a part of the program.
  layout.local_bytes = RoundUp(4 * words, std::min<int64_t>(NextPowerOfTwo(4 * words), 8 << 10));
  return layout;
}

int64_t GroupsOf(const ir::StreamNode& stream, const StreamLayout& layout) {
  const StreamPass& last = layout.passes.back();
  const ir::ProductNode& sizes = *last.nodes[0]->As<ir::ProductNode>();
  return CeilDiv(stream.columns, last.tile()) * sizes.batch * sizes.parts;
}

}  // namespace

StreamLayout LayOut(const ir::StreamNode& stream, const Target& target) {
  // A core with only one work-group needs a large one, to have enough loads in flight.
  StreamLayout layout = LayOutFor(stream, target.group_size, target);
  const int largest = std::min(512, target.chip.max_group_size);
  const auto has_work = [&](const StreamPass& pass) {
    if (!pass.nodes[0]->As<ir::ProductNode>()) return false;
    const bool is_own = &pass == &layout.passes.back();
    const int64_t columns =
        is_own ? std::min<int64_t>(stream.columns, pass.tile()) : pass.sizes().n;
    return pass.sizes().k * columns > 8 * layout.group_size;
  };
  while (GroupsOf(stream, layout) <= 2 * target.chip.cores && 2 * layout.group_size <= largest &&
         std::any_of(layout.passes.begin(), layout.passes.end(), has_work)) {
    layout = LayOutFor(stream, 2 * layout.group_size, target);
  }
  return layout;
}

int64_t ChooseParts(const ir::StreamNode& stream, const Target& target) {
  // Longer runs of additions lose accuracy, and some drivers stop long loops.
  constexpr int64_t kMostTerms = 4096;
  const StreamLayout layout = LayOut(stream, target);
  const StreamPass& pass = layout.passes.back();
  const int64_t k = pass.nodes[0]->As<ir::ProductNode>()->k, groups = GroupsOf(stream, layout);
  const int64_t steps = CeilDiv(k, pass.teams.size * pass.depth);
  // A step of a stream has several loads, and takes about as long as four of a reduction.
  const int64_t launch_steps = target.family->costs.launch_steps / 4;
  // The parts are added by another launch, and the stages would need one too.
  const int64_t launches = StagesOf(stream.formula).empty() ? 1 : 2;
  const int64_t to_fill = std::max<int64_t>(std::min(target.chip.cores / groups, steps / 2), 1);
  const bool pays = steps - steps / to_fill > launches * launch_steps;
  return std::max(pays ? to_fill : 1, CeilDiv(k, pass.teams.size * kMostTerms));
}

}  // namespace tf_opencl::compiler
