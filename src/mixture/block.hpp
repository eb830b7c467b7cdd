#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <cofacet/mixture/chunks.hpp>

#include "gaps.hpp"

namespace cofacet::detail {

inline constexpr Index kBlockRows = kernels::kMixtureBlock;
using BlockValues = std::array<double, kBlockRows>;

/// The number of words in a set of outcomes.
[[nodiscard]] constexpr Index candidate_words(Index outcomes) { return ceil_div(outcomes, 64); }

/// @throws std::invalid_argument naming the chunk's first infinity, if it has one.
void check_no_infinity(const MixtureChunk& chunk);

/// Up to kBlockRows rows, which stay in the cache from their densities to their moments.
class MixtureBlock {
 public:
  explicit MixtureBlock(Monitor& monitor) : gaps_(monitor) {}

  /// Takes the rows `listed[begin, end)`, or [begin, end) if the list is null.
  /// The density must outlive their use.
  void load(const MixtureChunk& chunk, const MixtureDensity& density, const Index* listed,
            Index begin, Index end);

  /// Sets `shares` to the log densities. Unless null, `candidates` holds a set of outcomes for each
  /// row, and the others get no density.
  void measure(const std::uint64_t* candidates = nullptr);
  /// The E-step: sets `shares` to the responsibilities, and all that follows from them.
  void expect(const std::uint64_t* candidates = nullptr);
  /// Gives each row wholly to its winner.
  void assign();

  /// Adds the moments of the `shares`, with these weights for the rows. They end in zeros.
  void add_moments(const MomentLayout& layout, const Matrix& centres, const BlockValues& weights,
                   double* sums);

  /// After `expect`: writes the rows with each gap's expected value, one after another.
  void impute(double* out);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index row(Index place) const { return rows_[place]; }
  [[nodiscard]] const BlockValues& weights() const { return weights_; }
  [[nodiscard]] double* shares(Index outcome) { return &shares_[outcome * kBlockRows]; }
  [[nodiscard]] Index winner(Index place) const { return winners_[place]; }
  [[nodiscard]] double log_density(Index place) const { return top_[place]; }
  [[nodiscard]] double expressiveness(Index place) const { return rest_[place]; }
  [[nodiscard]] double log_likelihood(const BlockValues& weights) const;

 private:
  [[nodiscard]] Index panels() const { return ceil_div(size_, kernels::kPanel); }
  [[nodiscard]] kernels::PaddedRows padded() { return {values_.data(), cols_, stride_}; }
  [[nodiscard]] kernels::RowPanels transpose(Index count);
  void measure_some(Index j, const std::uint64_t* candidates);
  void measure_with_gaps();
  /// Puts the means of the gaps under component j into the rows.
  void complete(Index j);
  void condition_by_weight(Index first, const BlockValues& weights, double* sums);

  alignas(64) BlockValues weights_{};
  alignas(64) BlockValues top_{};
  alignas(64) BlockValues rest_{};
  alignas(64) BlockValues chosen_weights_{};
  alignas(64) std::array<Index, kBlockRows> winners_{};
  std::array<Index, kBlockRows> rows_{};
  std::array<std::int32_t, kBlockRows> places_{};
  const MixtureDensity* density_ = nullptr;
  Index size_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
  Buffer<double> values_;
  Buffer<double> panels_;  // Also the scratch of the moments.
  Buffer<double> scratch_;
  Buffer<double> shares_;
  Buffer<double> group_weights_;
  RowGaps gaps_;
};

}  // namespace cofacet::detail
