#pragma once

#include <span>
#include <type_traits>

#include <cofacet/core/matrix_view.hpp>
#include <cofacet/core/memory.hpp>

namespace cofacet::detail {

/// The numbers of a view as doubles, row after row. Only floats are copied.
class Doubles {
 public:
  explicit Doubles(MatrixView view) {
    view.visit([&]<class Number>(const Number* data) {
      const Number* const end = data + view.rows() * view.cols();
      if constexpr (std::is_same_v<Number, double>) {
        values_ = {data, end};
      } else {
        copy_.assign(data, end);
        values_ = copy_;
      }
    });
  }
  Doubles(const Doubles&) = delete;
  Doubles& operator=(const Doubles&) = delete;

  [[nodiscard]] std::span<const double> values() const { return values_; }

 private:
  Buffer<double> copy_;
  std::span<const double> values_;
};

}  // namespace cofacet::detail
