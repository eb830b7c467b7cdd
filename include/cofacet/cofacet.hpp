#pragma once

#include <cofacet/core/errors.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/homology/rips.hpp>
#include <cofacet/homology/significance.hpp>
#include <cofacet/metric/landmarks.hpp>
#include <cofacet/metric/radius_graph.hpp>
#include <cofacet/metric/spanning_tree.hpp>
