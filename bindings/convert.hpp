#pragma once

// What every binding needs: arrays in and out, and running a long call without the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <chrono>
#include <memory>
#include <span>
#include <thread>
#include <vector>

#include <cofacet/core/matrix_view.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet::bindings {

namespace nb = nanobind;

/// A C-ordered matrix of float32 or float64.
using MatrixArray = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
template <class T>
using VectorArray = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
template <class T>
using NumpyArray = nb::ndarray<nb::numpy, T>;

inline MatrixView view_of(const MatrixArray& array) {
  const auto rows = static_cast<Index>(array.shape(0));
  const auto cols = static_cast<Index>(array.shape(1));
  if (array.dtype() == nb::dtype<float>())
    return {static_cast<const float*>(array.data()), rows, cols};
  if (array.dtype() != nb::dtype<double>()) throw nb::type_error("expected float32 or float64");
  return {static_cast<const double*>(array.data()), rows, cols};
}

template <class T>
std::span<const T> span_of(const VectorArray<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
std::vector<T> copy_of(const VectorArray<T>& array) {
  return {array.data(), array.data() + array.size()};
}

/// Moves a vector to where it lives as long as the capsule does.
template <class Held>
std::pair<Held*, nb::capsule> hand_over(Held values) {
  auto held = std::make_unique<Held>(std::move(values));
  nb::capsule owner(held.get(), [](void* p) noexcept { delete static_cast<Held*>(p); });
  return {held.release(), std::move(owner)};  // Only now: creating the capsule can throw.
}

/// Hands the buffer to NumPy without a copy, as a vector or as a matrix of `columns` columns.
template <class T, class Allocator>
NumpyArray<T> to_numpy(std::vector<T, Allocator> values, std::size_t columns = 0) {
  const auto [buffer, owner] = hand_over(std::move(values));
  if (columns == 0) return {buffer->data(), {buffer->size()}, owner};
  return {buffer->data(), {buffer->size() / columns, columns}, owner};
}

/// Releases the GIL for its lifetime.
class Released {
 public:
  Released() : state_(PyEval_SaveThread()) {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() { acquire(); }

  /// Runs `action` with the GIL, on the thread that released it.
  template <class Action>
  void with_gil(const Action& action) const {
    acquire();
    const auto release = [](PyThreadState* /*state*/) { PyEval_SaveThread(); };
    const std::unique_ptr<PyThreadState, decltype(release)> held(state_);
    action();
  }

 private:
  // Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown by unwinding its
  // stack, which would abort the process. This parks the thread instead, as 3.14 does.
  [[gnu::noinline]] void acquire() const {
    struct Park {
      bool unwinding = true;
      ~Park() {
        while (unwinding) std::this_thread::sleep_for(std::chrono::hours(1));
      }
    } park;
    PyEval_RestoreThread(state_);
    park.unwinding = false;
  }

  PyThreadState* state_;
};

/// Returns `work(callback)`, run without the GIL. The callback answers Ctrl-C, and calls
/// `progress(stage, fraction)` unless that is None.
template <class Work>
auto run_released(nb::handle progress, const Work& work) {
  const Released released;
  return work([&](const Progress& now) {
    released.with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!progress.is_none()) progress(nb::str(now.stage.data(), now.stage.size()), now.fraction);
    });
    return true;
  });
}

}  // namespace cofacet::bindings
