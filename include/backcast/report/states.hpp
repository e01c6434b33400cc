#pragma once

#include <optional>

#include "backcast/report/map.hpp"

namespace backcast {

/// Figures of states: fields on a mesh, or without one, values against the number of the state.
/// States are given as this rank's rows of the result files. Everything here is collective, and
/// only rank 0 gets the figures.
class StatePictures {
 public:
  StatePictures(MPI_Comm comm, const std::optional<NodalMesh>& mesh,
                std::vector<Marker> markers = {});

  /// Whether states are drawn as curves, and not as maps.
  [[nodiscard]] bool curves() const { return !slicer_ || slicer_->dimension() == 1; }

  [[nodiscard]] std::string figure(const std::string& title, const Vector& state) const;

  /// Without axes or markers, as one of many.
  [[nodiscard]] std::string thumbnail(const std::string& title, const Vector& state) const;

  /// Only for curves: the mean, in a band of two standard deviations.
  [[nodiscard]] std::string band(const std::string& title, const Vector& mean,
                                 const Vector& std) const;

 private:
  [[nodiscard]] std::string draw(const std::string& title, const Vector& state, bool small) const;
  [[nodiscard]] Series line(const Vector& state) const;
  [[nodiscard]] std::string plot(Plot plot) const;

  MPI_Comm comm_;
  std::optional<Slicer> slicer_;
  std::vector<Marker> markers_;
};

}  // namespace backcast
