#include <array>
#include <bit>
#include <limits>
#include <numbers>
#include <numeric>

#include "diagram/features.hpp"

namespace cofacet {
namespace {

/// The natural logarithm of a positive normal number, to about 1e-15. Unlike std::log it has no
/// branch, so a loop over it uses vector instructions.
double logarithm(double x) {
  // Split x into 2^k times m, with m within a factor of sqrt(2) of 1.
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto kLeast = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t exponent = (bits + (kOne - kLeast)) >> 52;
  const auto m = std::bit_cast<double>(bits + kOne - (exponent << 52));
  const double k =
      std::bit_cast<double>(exponent | std::bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
  // log m = 2 atanh(s), whose series is short since |s| < 0.18.
  const double s = (m - 1) / (m + 1);
  const double z = s * s;
  const double z2 = z * z;
  const double z4 = z2 * z2;
  const double series =
      (2 + z * (2.0 / 3) + z2 * (2.0 / 5 + z * (2.0 / 7))) +
      z4 * (2.0 / 9 + z * (2.0 / 11) + z2 * (2.0 / 13 + z * (2.0 / 15)) + z4 * (2.0 / 17));
  return k * std::numbers::ln2 + s * series;
}

double entropy_of(Bars bars, const BarOptions& options) {
  constexpr std::size_t kBlock = 64;
  double total = 0;
  for (const Bar bar : bars) total += detail::length_of(bar, options);
  if (total == 0) return 0;
  std::array<double, kBlock> lengths;
  std::array<double, kBlock> sums{};
  for (std::size_t first = 0; first < bars.size(); first += kBlock) {
    const std::size_t count = std::min(kBlock, bars.size() - first);
    for (std::size_t i = 0; i < count; ++i)
      lengths[i] = detail::length_of(bars[first + i], options);
    for (std::size_t i = 0; i < count; ++i) {
      const double share = lengths[i] / total;
      sums[i] -= share * logarithm(share + std::numeric_limits<double>::min());
    }
  }
  return std::reduce(sums.begin(), sums.end());
}

}  // namespace

Features<BarOptions> persistence_entropies(std::span<const Bars> diagrams, BarOptions options,
                                           const ProgressCallback& progress) {
  detail::fit_bars(diagrams, options);
  const auto fill = [&](Bars bars, std::span<double> row, Monitor& /*monitor*/) {
    row[0] = entropy_of(bars, options);
  };
  return {detail::fill_rows(diagrams, 1, progress, fill), 1, options};
}

}  // namespace cofacet
