#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "block.hpp"

namespace cofacet::detail {

/// The first of a step's sums. Its moments follow from kMomentsStart on, the expressive rows' last.
enum SumPlace : std::uint8_t {
  kRowCount,
  kTotalWeight,  ///< Of a survey.
  kGapCount,     ///< Of a survey.
  kLikelihood,
  kExpressiveLikelihood,
  kCandidateWeight,  ///< The expressive rows' weights times their numbers of candidates.
  kMomentsStart = kernels::kMixturePad,
};

/// Passes over the rows of one chunk on all threads. It keeps its memory from pass to pass.
class BlockSweeper {
 public:
  /// Gets a loaded block, the place of its first row in the pass, and sums to add to.
  using Body = std::function<void(MixtureBlock&, Index, double*)>;

  BlockSweeper(const MixtureChunk& chunk, Monitor& monitor) : chunk_(chunk), monitor_(monitor) {}

  [[nodiscard]] const MixtureChunk& chunk() const { return chunk_; }
  [[nodiscard]] Monitor& monitor() const { return monitor_; }

  /// Visits the `listed` rows, or all, and returns the `size` sums. Those of fixed ranges of rows
  /// are added in order, so the number of threads changes nothing.
  std::vector<double> run(const MixtureDensity& density, Index size, const Body& body,
                          std::optional<std::span<const Index>> listed = std::nullopt);

 private:
  MixtureChunk chunk_;
  Monitor& monitor_;
  std::vector<std::unique_ptr<MixtureBlock>> blocks_;
  std::vector<Buffer<double>> sums_;  // Of the tasks under way.
};

[[nodiscard]] RowAnswers evaluate_rows(BlockSweeper& sweeper, const Mixture& mixture,
                                       RowQuestions asked);

[[nodiscard]] MixtureReply answer_with(BlockSweeper& sweeper, const MixtureRequest& request,
                                       MixtureMemo& memo);

}  // namespace cofacet::detail
