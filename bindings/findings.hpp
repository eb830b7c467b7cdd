#pragma once

// The parts of an analysis that its kinds share, as the fields of Python's dataclasses.

#include <cofacet/analysis/analyze.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

nb::dict fields_of(Search search);
nb::dict fields_of(Pieces pieces);
nb::dict fields_of(Picture picture);

/// Binds the analysis of tables and distances, and the outline of a graph.
void bind_findings(nb::module_& module);

}  // namespace cofacet::bindings
