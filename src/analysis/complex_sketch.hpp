#pragma once

#include <cofacet/analysis/analyze_complex.hpp>

namespace cofacet::detail {

/// Sets the `picture` and `sketch` of an analysis, and the sketch of each of its features.
void sketch_complex(const Complex& complex, std::uint64_t seed, ComplexAnalysis& analysis,
                    Monitor& monitor);

}  // namespace cofacet::detail
