#pragma once

#include <cofacet/analysis/analyze_complex.hpp>

namespace cofacet::detail {

/// Sets the `picture` and `sketch` of an analysis, and the sketches of its features and strata.
void sketch_complex(const Complex& complex, std::uint64_t seed, ComplexAnalysis& analysis,
                    Monitor& monitor);

}  // namespace cofacet::detail
