// The loop in which a work-group of a stream takes one tile of a pass's products through k.

#ifndef TF_OPENCL_CC_CODEGEN_STREAM_PRODUCTS_H_
#define TF_OPENCL_CC_CODEGEN_STREAM_PRODUCTS_H_

#include <string>
#include <vector>

#include "cc/codegen/stream/frame.h"
#include "cc/schedule/stream/formula.h"

namespace tf_opencl::compiler {

class TileWriter {
 public:
  TileWriter(StreamFrame& frame, const StreamPass& pass, const std::string& tile);

  // Starts to load what should arrive while the stages are computed: an earlier kernel's check of
  // the groups, and as a rule the first weights.
  void LoadEarly();
  // Delivers each total with its line, which counts the rows of all products, and its column in the
  // tile. `rows` is in local memory, or empty.
  void Write(const std::string& rows, const TeamSums::Deliver& deliver);

 private:
  using Names = std::vector<std::string>;

  // Spare work-items take the last columns again.
  void FindColumns(const std::string& tile);
  Index StartOf(const std::string& block);
  std::string Weight(const ir::Node* weights, const Index& k, int column);
  // Element `i` of a row's block of `depth`, which starts at `k`.
  std::string Factor(int row, const Index& k, int i, int depth);

  // Chooses between the guesses of the weights' groups and the real ones, for what follows.
  void TakeGroups(bool as_guessed);
  void LoadBlock(const Index& k, const ExpressionWriter::Loader& loader);
  // Into ahead_, if the work-item has a block of that number.
  void LoadAhead(const std::string& block);
  // Whether a part of the weights is the same down each column of a block, as a group's scale is.
  bool IsShared(const ir::Node* node, const Index& k, int depth);
  // Which of the two factors of a weight is; or -1.
  int SharedFactor(const ir::Node* product, const Index& k, int depth);
  void AddProduct(const std::string& sum, const std::string& a, const std::string& b);
  // One row times a block of `weights`.
  Names SumColumns(const ir::Node* weights, const Index& k, int depth);
  // The same for codes, into `sums` that are zero.
  void SumCodes(const Names& sums, const DenormalCodes& codes, const Index& k, int depth);
  void AddRows(const std::string* sums, const ir::Node* weights, const Index& k, int depth);
  void AddBlock(const Index& k, int depth);
  void AddBlocks();

  StreamFrame& frame_;
  ExpressionWriter& writer_;
  const StreamPass& pass_;
  const ir::ProductNode& sizes_;
  const TeamSums teams_;
  std::vector<GuessedGroups> guesses_;
  std::vector<Index> columns_;
  std::string begin_, end_;  // Of the work-item's blocks, between which it strides by its team.
  std::string rows_;
  std::string extent_;  // The sum of the magnitudes of all that was lifted.
  Names sums_;          // For each product, row and column.
  Names ahead_;         // What has been loaded for the next block.
};

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_STREAM_PRODUCTS_H_
