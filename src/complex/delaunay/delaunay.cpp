#include <cofacet/complex/delaunay.hpp>

#include <cmath>

#include <cofacet/core/random.hpp>
#include <cofacet/core/threads.hpp>

#include "complex/closure.hpp"
#include "site_complex.hpp"
#include "triangulation.hpp"

namespace cofacet {
namespace detail {
namespace {

/// Random samples of the sites outside the basis, each along the curve and four times the size of
/// the one before (Amenta, Choi and Rote 2003). They keep both the walks and the cavities small.
std::vector<std::vector<Vertex>> insertion_rounds(const Sites& sites) {
  const int last =
      std::max(0, static_cast<int>(std::bit_width(std::uint64_t(sites.count))) / 2 - 2);
  std::vector<std::vector<Vertex>> rounds(last + 1);
  Random random(0);
  auto basis = sites.basis.begin();
  for (Vertex site = 0; site < sites.count; ++site) {
    if (basis != sites.basis.end() && *basis == site) {
      ++basis;
    } else {
      rounds[std::max(0, last - std::countr_zero(random.bits()) / 2)].push_back(site);
    }
  }
  return rounds;
}

/// Foresees the size of the whole triangulation from those of growing random samples.
class SizeForecast {
 public:
  explicit SizeForecast(const Sites& sites)
      : sites_(sites),
        // About 2^(d - 1) faces a simplex, each with vertices, facets, a value and a place in
        // order.
        bytes_each_(std::ldexp(4 * sites.dim() + 44, sites.dim() - 1)) {}

  /// Part of the way through a round, only the simplices so far are certain.
  void check_size(Index simplices) {
    if (simplices < next_check_) return;
    next_check_ = simplices + simplices / 4;
    require(static_cast<double>(simplices));
  }

  /// Growth that is faster than linear, as on skew lines, is trusted only in a large sample, and
  /// only for one round more.
  void check_sample(Index inserted, Index simplices) {
    constexpr double kLargeBytes = 2e8;
    const auto sample = static_cast<double>(inserted);
    const auto size = static_cast<double>(simplices);
    const double remaining = static_cast<double>(sites_.count) / sample;
    double forecast = size * remaining;
    if (size * bytes_each_ > kLargeBytes && sample > 2 * last_sample_) {
      const double power = std::log(size / last_size_) / std::log(sample / last_sample_);
      forecast *= std::pow(std::min(remaining, 4.0), std::clamp(power - 1, 0.0, 1.0));
    }
    last_sample_ = sample;
    last_size_ = size;
    require(forecast);
  }

 private:
  void require(double simplices) const {
    require_memory(
        simplices * bytes_each_,
        concat("the Delaunay complex of ", sites_.count, " points in ", sites_.dim(),
               " dimensions, with ", static_cast<Index>(simplices), " or more top simplices,"));
  }

  const Sites& sites_;
  double bytes_each_;
  Index next_check_ = 1 << 16;
  double last_sample_ = 1;
  double last_size_ = 1;
};

template <int Dim>
Buffer<Vertex> top_simplices(const Sites& sites, Monitor& monitor) {
  constexpr Index kStride = Dim == 0 ? 1 : 64;
  monitor.begin("triangulating", sites.count);
  Triangulation<Dim> triangulation(sites, monitor);
  SizeForecast forecast(sites);
  Index inserted = sites.dim() + 1;
  for (const auto& round : insertion_rounds(sites)) {
    for (const Vertex site : round) {
      triangulation.insert(site);
      if (++inserted % kStride != 0) continue;
      monitor.advance(kStride);
      forecast.check_size(triangulation.size());
    }
    // Most simplices of a tiny sample are at infinity, and say nothing about the rest.
    if (inserted > Index{4} * sites.dim()) forecast.check_sample(inserted, triangulation.size());
  }
  return triangulation.simplices();
}

std::vector<Buffer<Vertex>> maximal_simplices(const Sites& sites, Monitor& monitor) {
  const int dim = sites.dim();
  std::vector<Buffer<Vertex>> simplices(std::max(dim, 1) + 1);
  if (dim > 0) {
    const Index unrolled = sites.width == dim ? dim : 0;
    simplices[dim] = unrolled == 2   ? top_simplices<2>(sites, monitor)
                     : unrolled == 3 ? top_simplices<3>(sites, monitor)
                     : unrolled == 4 ? top_simplices<4>(sites, monitor)
                                     : top_simplices<0>(sites, monitor);
  }
  Vertex repeat = sites.count;
  for (const Vertex site : sites.originals)
    simplices[1].insert(simplices[1].end(), {site, repeat++});
  return simplices;
}

}  // namespace

std::vector<Complex::Degree> triangulate(const Sites& sites, Monitor& monitor) {
  return close_simplices(std::ssize(sites.rows), maximal_simplices(sites, monitor), monitor)
      .degrees;
}

Complex closure_on_rows(const Sites& sites, std::vector<Buffer<Vertex>> simplices,
                        Monitor& monitor) {
  for (Index width = 1; Buffer<Vertex>& rows : simplices) {
    parallel_ranges(std::ssize(rows) / width, 1 << 14, monitor, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const auto simplex = std::span(rows).subspan(i * width, width);
        for (Vertex& vertex : simplex) vertex = sites.rows[vertex];
        std::ranges::sort(simplex);
      }
    });
    ++width;
  }
  return Complex::closure(std::ssize(sites.rows), std::move(simplices), monitor);
}

}  // namespace detail

Complex delaunay(MatrixView points, const DelaunayOptions& options) {
  Monitor monitor(options.progress);
  return detail::suggesting_rips([&] {
    const detail::Sites sites = detail::make_sites(PointCloud(points), monitor);
    return detail::closure_on_rows(sites, detail::maximal_simplices(sites, monitor), monitor)
        .with_points(points);
  });
}

}  // namespace cofacet
