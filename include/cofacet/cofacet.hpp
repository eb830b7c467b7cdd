#pragma once

#include <cofacet/analysis/analyze.hpp>
#include <cofacet/analysis/columns.hpp>
#include <cofacet/analysis/cycle_view.hpp>
#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/homology/rips.hpp>
#include <cofacet/homology/significance.hpp>
#include <cofacet/linalg/eigenpairs.hpp>
#include <cofacet/linalg/mds.hpp>
#include <cofacet/linalg/pca.hpp>
#include <cofacet/metric/landmarks.hpp>
#include <cofacet/metric/neighbors.hpp>
#include <cofacet/metric/radius_graph.hpp>
#include <cofacet/metric/shortest_paths.hpp>
#include <cofacet/metric/spanning_tree.hpp>
