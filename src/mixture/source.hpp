#pragma once

#include <optional>
#include <vector>

#include <cofacet/mixture/fit.hpp>

#include "sweeper.hpp"

namespace cofacet::detail {

/// The rows of a fit, as its driver sees them: one chunk at hand, or many elsewhere.
class MixtureSource {
 public:
  /// Both survey the rows. @throws std::invalid_argument if they cannot be fitted.
  MixtureSource(const MixtureChunk& chunk, Monitor& monitor);
  MixtureSource(ChunkMap chunks, Monitor& monitor);
  MixtureSource(const MixtureSource&) = delete;
  MixtureSource& operator=(const MixtureSource&) = delete;
  ~MixtureSource() = default;

  /// The merged sums of a pass.
  [[nodiscard]] std::vector<double> ask(const MixtureRequest& request);
  [[nodiscard]] MixtureScore score(const Mixture& mixture);

  /// All rows that have weight, or `size` of them. Only the first call's arguments count.
  [[nodiscard]] BlockSweeper& sample(Index size, std::uint64_t seed);

  /// Null unless the rows are at hand.
  [[nodiscard]] BlockSweeper* at_hand() { return sweeper_ ? &*sweeper_ : nullptr; }
  /// For rows at hand, those that the last split found expressive.
  [[nodiscard]] const std::vector<Index>& expressive_rows() const { return memo_.rows; }

  [[nodiscard]] Monitor& monitor() const { return monitor_; }
  [[nodiscard]] Index cols() const { return survey_.n_features; }
  /// Those that have weight.
  [[nodiscard]] Index rows() const { return starts_.back(); }
  [[nodiscard]] double weight() const { return survey_.sums[kTotalWeight]; }
  [[nodiscard]] bool has_gaps() const { return survey_.sums[kGapCount] > 0; }
  [[nodiscard]] double width(Index col) const { return survey_.high[col] - survey_.low[col]; }
  [[nodiscard]] double middle(Index col) const { return survey_.low[col] + width(col) / 2; }

 private:
  void take_survey();
  [[nodiscard]] MixtureReply send(const MixtureRequest& request);

  Monitor& monitor_;
  std::optional<BlockSweeper> sweeper_;
  MixtureMemo memo_;
  ChunkMap chunks_;
  MixtureReply survey_;
  std::vector<Index> starts_;
  std::vector<double> sample_rows_;
  std::vector<double> sample_weights_;
  std::optional<BlockSweeper> sample_;
};

/// What a fit tells about each of its rows.
inline constexpr RowQuestions kFitQuestions = {
    .labels = true, .log_densities = true, .expressiveness = true};

/// The mixture that EM starts from, in an otherwise empty fit.
[[nodiscard]] MixtureFit start_mixture(MixtureSource& source, const MixtureOptions& options,
                                       Index components, std::uint64_t seed);

/// The sample that all starts of a fit share.
[[nodiscard]] BlockSweeper& start_sample(MixtureSource& source, const MixtureOptions& options);

/// Called after each iteration, with its score if it has one, and else NaN.
using IterationReport = std::function<void(Index, double)>;

/// Each takes `fit.mixture` to convergence. The first runs `full` and `lazy`, the second `dc` and
/// `star`, which also sets `fit.rows`.
void iterate_passes(MixtureSource& source, const MixtureOptions& options, MixtureFit& fit,
                    const IterationReport& report);
void iterate_selections(MixtureSource& source, const MixtureOptions& options, MixtureFit& fit,
                        const IterationReport& report);

}  // namespace cofacet::detail
