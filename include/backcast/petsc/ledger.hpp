#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace backcast {

/// The work that this process has taken part in. Like PETSc's log, there is one per process.
struct Ledger {
  std::int64_t solves = 0;  ///< right-hand sides
  std::int64_t factorisations = 0;
  std::int64_t iterations = 0;            ///< of iterative linear solvers
  double solver_seconds = 0;              ///< in factorisations and solves: the floor of a run
  std::map<std::string, double> seconds;  ///< by phase, without the phases nested in it
  std::vector<std::string> notes;         ///< what the user should know about the answer
  std::function<void(const std::string&)> on_progress;  ///< empty: the library says nothing
  bool log_stages = true;  ///< PETSc's stages belong to the whole world, so a guest sets none
};

Ledger& ledger();

/// Tells the listener, if there is one, how far a long phase has come.
void progress(const std::string& message);

/// Records a remark for the user, once.
void note(const std::string& message);

/// A named part of a run: a PETSc log stage, and an entry of Ledger::seconds. All ranks must
/// enter the same phases in the same order.
class Phase {
 public:
  explicit Phase(std::string name);
  ~Phase();
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

 private:
  std::string name_;
  Phase* outer_;
  double start_;
  double nested_seconds_ = 0;
};

}  // namespace backcast
