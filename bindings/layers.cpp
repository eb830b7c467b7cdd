#include <nanobind/stl/string_view.h>

#include <cofacet/lens/layers.hpp>

#include "lens.hpp"
#include "modules.hpp"

namespace cofacet::bindings {

void bind_layers(nb::module_& module) {
  namespace layers = nn::layers;

  nb::class_<layers::WeightOptions>(module, "WeightOptions")
      .def(nb::init<bool, double, nn::Initializer>());
  nb::class_<layers::RecurrentOptions>(module, "RecurrentOptions")
      .def(nb::init<Index, Index, bool>());
  nb::class_<layers::AttentionOptions>(module, "AttentionOptions")
      .def(nb::init<Index, bool, double, double, layers::WeightOptions>());
  nb::enum_<layers::Padding>(module, "Padding")
      .value("valid", layers::Padding::valid)
      .value("same", layers::Padding::same)
      .value("causal", layers::Padding::causal);
  nb::class_<nn::SlidingWindow>(module, "SlidingWindow")
      .def(nb::init<Index, Index, Index, Index>())
      .def("padded", &layers::padded);

  module.def("activation_layer", [](std::string_view op, const std::vector<double>& attributes) {
    return layers::activation(nn::op_named(op), attributes);
  });
  module.def("dense_layer", &layers::dense);
  module.def("propagate_layer", &layers::propagate);
  module.def("batch_norm_layer", &layers::batch_norm);
  module.def("residual_layer", &layers::residual);
  module.def("images_layer", &layers::images);
  module.def("convolution_layer", &layers::convolution);
  module.def("max_pool_layer", &layers::max_pool);
  module.def("mean_pool_layer", &layers::mean_pool);
  module.def("recurrent_layer", &layers::recurrent);
  module.def("rnn_layer", &layers::rnn);
  module.def("gru_layer", &layers::gru);
  module.def("lstm_layer", &layers::lstm);
  module.def("recursive_layer", &layers::recursive);
  module.def("attention_layer", &layers::attention);
}

}  // namespace cofacet::bindings
