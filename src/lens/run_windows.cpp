#include "lens/call.hpp"

namespace cofacet::nn::detail {
namespace {

kernels::WindowJob job_of(Op op) {
  if (op == Op::patches) return kernels::WindowJob::patches;
  return op == Op::window_max ? kernels::WindowJob::maximum : kernels::WindowJob::mean;
}

template <class Real>
kernels::Sweep sweep_of(const Call<Real>& call) {
  const ValueShape& in = *call.in(0).shape;
  return {.height = in.height,
          .width = in.width,
          .channels = in.cols,
          .window_height = call.number(0),
          .window_width = call.number(1),
          .stride_down = call.number(2),
          .stride_across = call.number(3),
          .pad_top = call.number(4),
          .pad_left = call.number(6),
          .out_height = call.step.shape.height,
          .out_width = call.step.shape.width};
}

/// Calls `body(sweep, start of an image, start of its result)`.
template <class Real, class Body>
void for_images(const Call<Real>& call, const Body& body) {
  const kernels::Sweep sweep = sweep_of(call);
  const Index pixels = sweep.height * sweep.width;
  const Index result = sweep.out_height * sweep.out_width * call.out.cols();
  const Index work =
      vectors_in(2 * call.out.rows() * sweep.window_height * sweep.window_width, sweep.channels);
  for_blocks(call.in(0).rows() / pixels, work, call.monitor, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) body(sweep, i * pixels * sweep.channels, i * result);
  });
}

}  // namespace

template <class Real>
void Windows<Real>::forward(const Call<Real>& call) {
  for_images(call, [&](const kernels::Sweep& sweep, Index from, Index to) {
    call.kernels.slide(job_of(call.step.op), sweep, call.in(0).value + from, call.out.value + to);
  });
}

template <class Real>
void Windows<Real>::reverse(const Call<Real>& call) {
  Slot<Real>& x = call.in(0);
  const bool accumulates = x.accumulates();
  for_images(call, [&](const kernels::Sweep& sweep, Index from, Index to) {
    if (!accumulates)
      std::fill_n(x.gradient + from, sweep.height * sweep.width * x.cols(), Real{0});
    call.kernels.unslide(job_of(call.step.op), sweep, x.value + from, call.out.value + to,
                         call.out.gradient + to, x.gradient + from);
  });
}

template struct Windows<float>;
template struct Windows<double>;

}  // namespace cofacet::nn::detail
