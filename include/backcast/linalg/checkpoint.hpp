#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "backcast/linalg/sparse.hpp"

// A run resumes by starting again: a stage whose inputs are, bit for bit, those of a saved one
// gets the saved result. So no algorithm has to know where it stopped.
namespace backcast {

/// A hash of what this rank holds of some numbers, in their order.
class Digest {
 public:
  Digest& add(std::string_view bytes);
  Digest& add(double number);
  Digest& add(std::span<const double> numbers);
  Digest& add(const BlockView& block);
  Digest& add(const SparseRows& rows);
  Digest& add(Mat matrix);

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

/// Adds all that determines the result of a stage. It is called only when there is a need.
using StageInputs = std::function<void(Digest&)>;

/// Fills the results by calling compute, unless the Checkpoint in force has them. The stages
/// within a stage are not saved, nor is one without inputs. Collective.
void checkpointed(MPI_Comm comm, const StageInputs& inputs, std::initializer_list<Block*> results,
                  const std::function<void()>& compute);

/// While it lives, the stages that all its ranks take part in are saved in a folder, and
/// restored from it. There is at most one in a process.
class Checkpoint {
 public:
  /// What tells one run from another, by name.
  using Identity = std::map<std::string, std::string>;

  struct Policy {
    double grace_seconds = 30;    ///< for so long, a fresh run saves nothing
    double least_seconds = 0.01;  ///< a quicker stage is not saved
    double time_share = 0.05;     ///< the most that saving takes of the time after the grace
  };

  struct Tally {
    std::int64_t saved = 0;  ///< stages
    std::int64_t restored = 0;
    std::int64_t bytes = 0;  ///< that this rank has written
    double seconds = 0;      ///< in saving
  };

  /// Throws an InputError if the folder holds the stages of a run of another identity, which
  /// rank 0 asks for only when it has to. Collective.
  Checkpoint(MPI_Comm comm, std::filesystem::path folder, std::function<Identity()> identity,
             Policy policy);
  ~Checkpoint();
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;

  [[nodiscard]] const Tally& tally() const;

  class Store;

 private:
  std::unique_ptr<Store> store_;
};

}  // namespace backcast
