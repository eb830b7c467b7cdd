#pragma once

#include <memory>
#include <span>

#include <cofacet/core/index.hpp>
#include <cofacet/core/progress.hpp>
#include <cofacet/kernels/kernels.hpp>

namespace cofacet::detail {

/// A symmetric matrix of squared lengths. Each row is padded with NaN to whole panels.
struct SquaredLengths {
  const double* values;
  Index size;

  [[nodiscard]] static Index stride_for(Index size) {
    return ceil_div(size, kernels::kPanel) * kernels::kPanel;
  }
  [[nodiscard]] const double* row(Index i) const { return values + i * stride_for(size); }
};

/// Which bars count as long.
struct BarRule {
  double piece_length;  ///< In degree 0 they are longer than this,
  double cycle_length;  ///< and in the others longer than this,
  double cap;           ///< after later deaths are lowered to this.
};

/// Counts the long bars of many small mod 2 Rips filtrations, on one thread.
///
/// Up to degree 2, a few hundred points and a few live voids, it sweeps only the edges that can
/// change a count, on bitsets. The rest goes to the Rips engine. Both give the same counts.
class LongBars {
 public:
  LongBars();
  LongBars(LongBars&&) noexcept;
  ~LongBars();

  /// Writes a count for each degree from 0 on, leaving out one infinite bar of degree 0.
  void count(SquaredLengths lengths, const BarRule& rule, std::span<int> counts, Monitor& monitor);

 private:
  struct Sweeps;
  std::unique_ptr<Sweeps> sweeps_;
};

/// The same counts, always from the Rips engine.
void count_with_engine(SquaredLengths lengths, const BarRule& rule, std::span<int> counts,
                       Monitor& monitor);

}  // namespace cofacet::detail
