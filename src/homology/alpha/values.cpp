// The smallest sphere through a facet holds the simplex's other corner just if the simplex's centre
// lies beyond that facet. Such a facet is *attached*, and enters with its first cofacet. Every
// other simplex enters at its own radius (Edelsbrunner and Mücke 1994).

#include "values.hpp"

#include <array>
#include <limits>

#include <cofacet/complex/delaunay.hpp>
#include <cofacet/core/threads.hpp>
#include <cofacet/kernels/kernels.hpp>

#include "complex/delaunay/predicates.hpp"

namespace cofacet::detail {
namespace {

static_assert(kMostDelaunayDimensions <= kernels::kMostSphereEdges);

/// For each simplex of one degree: first whether it is attached, later the facets that it attaches.
using Marks = Buffer<std::uint16_t>;

/// Gives the simplices that are not attached their own radii, and marks the facets of all.
void measure(const Sites& sites, const CellLists& simplices, int k, std::span<double> values,
             Marks& marks, Monitor& monitor) {
  constexpr Index kBatch = 512;
  parallel_ranges(simplices.size(), kBatch, monitor, [&](Index begin, Index end) {
    // The edge to a repeated point has length zero, and its second end is no site.
    std::array<Vertex, 2 * kBatch> site_edges;
    const Vertex* corners = simplices[begin].data();
    if (k == 1) {
      for (Index i = 0; i < 2 * (end - begin); ++i) {
        site_edges[i] = corners[i] < sites.count ? corners[i] : corners[i - 1];
      }
      corners = site_edges.data();
    }
    std::array<kernels::SphereEstimate, kBatch> estimates;
    kernels::active().circumspheres(sites.scaled.data(), sites.width, corners, k + 1, end - begin,
                                    estimates.data());
    for (Index i = begin; i < end; ++i) {
      const auto& [radius, beyond, near] = estimates[i - begin];
      const bool attached = marks[i] != 0;
      // If this simplex enters at its own radius, then so does a near facet, attached or not.
      Circumsphere sphere{radius * sites.unit, static_cast<std::uint16_t>(beyond | near)};
      if ((radius < 0 || near != 0) && (attached ? near != 0 : radius < 0)) [[unlikely]] {
        monitor.poll();
        const bool repeat = simplices[i].back() >= sites.count;
        sphere = repeat ? Circumsphere{0, 0} : exact_circumsphere(sites, simplices[i]);
      }
      const std::array<double, 2> choices = {sphere.radius, values[i]};
      values[i] = choices[attached];
      marks[i] = sphere.beyond;
    }
    monitor.advance(end - begin);
  });
}

/// Gives each facet the least value of its cofacets, and returns which facets are attached.
Marks pass_down(const CellLists& facets, std::span<const double> values, const Marks& marks,
                std::span<double> facet_values, Monitor& monitor) {
  Marks attached(facet_values.size(), 0);
  for (Index i = 0; i < facets.size(); ++i) {
    if (i % (1 << 16) == 0) monitor.poll();
    const double value = values[i];
    unsigned mask = marks[i];
    for (const Cell facet : facets[i]) {
      facet_values[facet] = std::min(facet_values[facet], value);
      attached[facet] |= mask & 1;
      mask >>= 1;
    }
  }
  return attached;
}

}  // namespace

Filtration alpha_values(const Sites& sites, std::span<const Complex::Degree> degrees,
                        Monitor& monitor) {
  const int dim = static_cast<int>(degrees.size()) - 1;
  Filtration values(dim + 1);
  const double start = sites.count == 1 ? 0 : std::numeric_limits<double>::infinity();
  Index total = 0;
  for (int k = 0; k <= dim; ++k) {
    values[k].assign(degrees[k].vertices.size(), k == 0 ? 0 : start);
    total += degrees[k].vertices.size();
    monitor.poll();
  }
  if (sites.count == 1) return values;
  monitor.begin("finding radii", total - degrees[0].vertices.size());
  Marks marks(degrees[dim].vertices.size(), 0);
  for (int k = dim; k >= 1; --k) {
    measure(sites, degrees[k].vertices, k, values[k], marks, monitor);
    if (k > 1) marks = pass_down(degrees[k].facets, values[k], marks, values[k - 1], monitor);
  }
  return values;
}

}  // namespace cofacet::detail
