#pragma once

#include <cofacet/homology/cubical.hpp>

#include "convert.hpp"

namespace cofacet::bindings {

using ImageArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

inline ImageView image_of(const ImageArray& array) {
  const auto view = [&]<class Pixel>(Pixel /*type*/) {
    return ImageView(std::span(static_cast<const Pixel*>(array.data()), array.size()),
                     {array.shape_ptr(), array.shape_ptr() + array.ndim()});
  };
  if (array.dtype() == nb::dtype<double>()) return view(double{});
  if (array.dtype() == nb::dtype<float>()) return view(float{});
  if (array.dtype() == nb::dtype<std::uint8_t>()) return view(std::uint8_t{});
  throw nb::type_error("expected uint8, float32 or float64");
}

}  // namespace cofacet::bindings
