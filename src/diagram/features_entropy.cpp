#include "diagram/features.hpp"

namespace cofacet {

Features<BarOptions> persistence_entropies(std::span<const Bars> diagrams, BarOptions options,
                                           const ProgressCallback& progress) {
  detail::fit_bars(diagrams, options);
  const auto fill = [&](Bars bars, std::span<double> row, Monitor& /*monitor*/) {
    double total = 0;
    for (const Bar bar : bars) total += detail::length_of(bar, options);
    if (total == 0) return;
    double entropy = 0;
    for (const Bar bar : bars) {
      const double share = detail::length_of(bar, options) / total;
      if (share > 0) entropy -= share * std::log(share);
    }
    row[0] = entropy;
  };
  return {detail::fill_rows(diagrams, 1, progress, fill), 1, options};
}

}  // namespace cofacet
