#pragma once

#include <nanobind/nanobind.h>

namespace cofacet::bindings {

void bind_core(nanobind::module_& module);
void bind_metric(nanobind::module_& module);
void bind_homology(nanobind::module_& module);
void bind_analysis(nanobind::module_& module);

}  // namespace cofacet::bindings
