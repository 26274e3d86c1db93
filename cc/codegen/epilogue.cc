#include "cc/codegen/epilogue.h"

#include "cc/base/strings.h"

namespace tf_opencl::compiler {

Epilogue::Epilogue(KernelWriter& kernel, SkeletonWriter& skeleton, int width)
    : kernel_(kernel), width_(width), writer_(kernel, width) {
  for (const ir::Node* node : kernel.group().stored) {
    const auto* reduce = node->As<ir::ReduceNode>();
    if (!reduce) {
      stored_.push_back(node);
    } else if (reduce->method == ir::ReduceNode::Method::kCentered) {
      column_sums_.insert(column_sums_.begin() + centered_++, node);
    } else {
      column_sums_.push_back(node);
    }
  }
  Statements stores;
  for (size_t i = 0; i < column_sums_.size(); ++i) {
    const std::string tensor = kernel.Tensor(column_sums_[i], /*written=*/true);
    stores.push_back(OnlyIf(StrCat("which == ", i), Assignment{tensor + "[place]", "total"}));
  }
  const Function store{
      kVoid, "store_total", {{kInt, "which"}, {kIndex, "place"}, {kFloat, "total"}}};
  if (!stores.empty()) kernel.Declare(Statement(store, std::move(stores)));
  skeleton.Offer("COLUMN_SUMS", column_sums_.size());
  skeleton.Offer("CENTERED_SUMS", centered_);
  skeleton.Offer("TALLY_WIDTH", width);
  skeleton.Include("column_sums");
}

ExpressionWriter& Epilogue::Open(std::vector<Variable> coordinates, const Type& sum) {
  coordinates.push_back({sum.Pointer(Type::Space::kPrivate, /*writes=*/false), "sums"});
  coordinates.push_back({Type{"Tally"}.Pointer(Type::Space::kPrivate), "tally"});
  writer_.Open(Function{kVoid, "epilogue", coordinates});
  return writer_;
}

void Epilogue::Close(const std::vector<Row>& rows) {
  const ir::Node* head = kernel_.group().head;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (int lane = 0; lane < width_; ++lane) {
      writer_.Define(
          head, rows[row].index + lane,
          writer_.Let(RegisterType(head->dtype), StrCat("sums[", row * width_ + lane, "]")));
    }
    for (const ir::Node* node : kernel_.group().stored) {
      const ir::Node* value = node->As<ir::ReduceNode>() ? node->operands[0] : node;
      for (int lane = 0; lane < width_; ++lane) writer_.Element(value, rows[row].index + lane);
    }
  }
  for (const auto& [index, guard] : rows) {
    writer_.Open(If{guard.empty() ? "true" : guard});
    writer_.Store(stored_, index, width_);
    if (!column_sums_.empty()) writer_.Add(Call{"begin_row", {"tally"}});
    for (size_t i = 0; i < column_sums_.size(); ++i) {
      for (int lane = 0; lane < width_; ++lane) {
        const std::string value = writer_.Element(column_sums_[i]->operands[0], index + lane);
        writer_.Add(Call{"add_to_tally", {"tally", StrCat(i), StrCat(lane), value}});
      }
    }
    writer_.Close();
  }
  writer_.Close();
  kernel_.Declare(writer_.Take());
}

int64_t Epilogue::TallyBytes(int team, int columns) const {
  return sizeof(float) * team * ((column_sums_.size() + centered_) * columns + (centered_ > 0));
}

}  // namespace tf_opencl::compiler
