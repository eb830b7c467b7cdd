#pragma once

#include <vector>

#include <cofacet/complex/graph_set.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

/// Views of a list of graphs, with the arrays that they point into.
struct Graphs {
  std::vector<GraphView> views;
  std::vector<VectorArray<double>> weights;
  std::vector<nb::ndarray<const Index, nb::shape<-1, 2>, nb::c_contig, nb::device::cpu>> edges;
  std::vector<MatrixArray> features;
};

}  // namespace cofacet::bindings
