#include "image_complex.hpp"

#include <algorithm>
#include <numeric>

#include <cofacet/core/polling.hpp>

namespace cofacet::detail {
namespace {

constexpr Index kPollEvery = 1 << 16;

struct Boundary {
  std::vector<Index> starts = {0};
  std::vector<Index> facets;
  std::vector<Index> signs;
};

}  // namespace

ImageComplex::ImageComplex(std::span<const Index> shape, const std::vector<bool>& entered,
                           int max_dim, Monitor& monitor)
    : steps_(shape.size()) {
  mark_cubes(shape, entered, monitor);
  const Index axes = std::ssize(shape);
  std::vector<Index> cube(axes);
  const auto for_each_cube = [&](const auto& visit) {
    for (Index place = 0; place < std::ssize(cells_); ++place) {
      if (place % kPollEvery == 0) monitor.poll();
      if (cells_[place] == kNoCell) continue;
      coordinates_of(place, cube);
      visit(place, std::ranges::count_if(cube, [](Index x) { return x % 2 != 0; }));
    }
  };
  std::vector<Cell> counts(axes + 1);
  std::vector<double> positions;
  for_each_cube([&](Index place, Index dim) {
    cells_[place] = dim <= max_dim ? counts[dim]++ : kNoCell;
    if (dim > 0) return;
    for (const Index x : cube) positions.push_back(static_cast<double>(x - 1) / 2);
  });

  std::vector<Boundary> boundaries(std::min<Index>(max_dim, axes));
  for_each_cube([&](Index place, Index dim) {
    if (dim == 0) return;
    Boundary& boundary = boundaries[dim - 1];
    for (Index axis = 0, sign = 1; axis < axes; ++axis) {
      if (cube[axis] % 2 == 0) continue;
      boundary.facets.insert(boundary.facets.end(),
                             {cells_[place - steps_[axis]], cells_[place + steps_[axis]]});
      boundary.signs.insert(boundary.signs.end(), {-sign, sign});
      sign = -sign;
    }
    boundary.starts.push_back(std::ssize(boundary.facets));
  });
  std::vector<BoundaryView> views;
  views.reserve(boundaries.size());
  for (const auto& [starts, facets, signs] : boundaries) views.push_back({starts, facets, signs});
  complex_ = Complex::from_boundaries(
      views,
      {.points = MatrixView(positions.data(), counts[0], axes), .progress = polling(monitor)});
}

void ImageComplex::mark_cubes(std::span<const Index> shape, const std::vector<bool>& entered,
                              Monitor& monitor) {
  double places = 1;
  for (const Index length : shape) places *= 2 * static_cast<double>(length) + 1;
  require_memory(100 * places, "the complex of this image");
  Index size = 1;
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    steps_[axis] = size;
    size *= 2 * shape[axis] + 1;
  }
  cells_.assign(size, kNoCell);
  for (Index pixel = 0; pixel < std::ssize(entered); ++pixel) {
    Index place = 0;
    for (Index axis = std::ssize(shape) - 1, rest = pixel; axis >= 0; rest /= shape[axis--]) {
      place += (2 * (rest % shape[axis]) + 1) * steps_[axis];
    }
    if (entered[pixel]) cells_[place] = 0;
  }
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    const Index step = steps_[axis];
    for (Index place = 0; place < size; ++place) {
      if (place % kPollEvery == 0) monitor.poll();
      if (cells_[place] == kNoCell || place / step % (2 * shape[axis] + 1) % 2 == 0) continue;
      cells_[place - step] = cells_[place + step] = 0;
    }
  }
}

void ImageComplex::coordinates_of(Index place, std::span<Index> cube) const {
  for (std::size_t axis = 0; axis < steps_.size(); ++axis) {
    cube[axis] = place / steps_[axis];
    place %= steps_[axis];
  }
}

Cell ImageComplex::find(std::span<const Index> cube) const {
  return cells_[std::inner_product(cube.begin(), cube.end(), steps_.begin(), Index{0})];
}

}  // namespace cofacet::detail
